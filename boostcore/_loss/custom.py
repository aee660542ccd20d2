"""The user's own objective. Scores start at 0 and are predicted as they are."""

from collections.abc import Callable
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.target import Origin
from boostcore._data.truth import Truth
from boostcore._loss.base import Derivatives, Loss, Singles
from boostcore._loss.own_functions import OBJECTIVE, called
from boostcore._loss.regression import ERROR_METRICS
from boostcore._types import Array, Floats
from boostcore.errors import ParameterError

# Times any weight, a hessian must fit float32.
LARGEST_HESSIAN = 1e25


def _checked(returned: Any, training: Truth, numbers: Array) -> list[Floats]:
    """`numbers` has each training row's number in the table."""
    shape = training.targets.shape
    try:
        gradient, hessian = (np.asarray(part).astype(float, casting="safe") for part in returned)
    except (TypeError, ValueError) as error:
        raise ParameterError(
            f"The objective must return (gradient, hessian) as two arrays of numbers: {error}"
        ) from error
    for name, values in (("gradient", gradient), ("hessian", hessian)):
        if values.shape != shape:
            raise ParameterError(f"The objective's {name} has shape {values.shape}, not {shape}.")
    for problem, bad in [
        ("gradient is not finite", ~np.isfinite(gradient)),
        ("hessian is not finite", ~np.isfinite(hessian)),
        ("hessian is negative", hessian < 0),
        (f"hessian is above {LARGEST_HESSIAN:g}", hessian > LARGEST_HESSIAN),
    ]:
        if bad.any():
            row = numbers[np.argwhere(bad)[0, 0]]
            raise ParameterError(f"The objective's {problem} in row {row}.")
    if training.team.all(hessian == 0) and training.team.any(gradient != 0):
        raise ParameterError("The objective's hessian is 0 in every row. Return ones in its place.")
    return [gradient, hessian]


class Custom(Loss):
    default_metric = None
    suitable_metrics = (*ERROR_METRICS, "auc", "average_precision", "ndcg")
    origin: Origin  # of the training table, whose rows errors name

    def __init__(self, outputs: int, function: Callable[..., Any] | None) -> None:
        self.outputs, self._function = outputs, function

    def starting_scores(self, training: Truth) -> Floats:
        return np.zeros(self.outputs)

    def derivatives(
        self, truth: Truth, training: Truth, rows: Array | None, first: Floats | None
    ) -> Derivatives:
        function, chosen = self._function, slice(None) if rows is None else rows
        if function is None:
            raise ParameterError(
                "A saved model does not hold its objective's function. Pass it as objective=."
            )
        share, kept = self.origin
        numbers = share.numbers()[slice(None) if kept is None else kept][chosen]
        weights = 1.0 if training.weights is None else training.weights

        def fill(
            scores: Floats, gradients: Singles, hessians: Singles, pool: _core.Pool
        ) -> list[float]:
            # Copies, since the function may write to its arguments.
            given = training.targets.copy(), self.by_row(scores[:, chosen]).copy()
            returned = called(function, OBJECTIVE, *given) if len(training) else given
            gradient, hessian = (
                np.atleast_2d(part.T) for part in _checked(returned, training, numbers)
            )
            largest = training.team.merged(np.abs(gradient).max(axis=1, initial=0), np.maximum)
            units = np.ldexp(1.0, np.frexp(largest)[1])
            gradients[:, chosen] = gradient / units[:, None] * weights
            hessians[:, chosen] = hessian * weights
            return list(units)

        return fill
