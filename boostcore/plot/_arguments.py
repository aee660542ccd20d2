"""Checks the arguments that several plots take."""

from typing import Any

from boostcore import _core
from boostcore import _rules as rules
from boostcore._data.bins import SAMPLE_SEED
from boostcore._data.sources import Source
from boostcore._fitted import Fitted
from boostcore._model.model import Model
from boostcore._types import Array
from boostcore._wording import some
from boostcore.errors import DataError, NotFittedError, ParameterError


def estimator_of(model: Any) -> Fitted:
    """One of our models, or the one inside a scikit-learn estimator of ours."""
    inner = getattr(model, "model_", model)
    if isinstance(inner, Fitted):
        return inner
    if hasattr(model, "_wraps"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit() first.")
    raise ParameterError(f"A plot takes a boostcore model first, not {type(model).__name__}.")


def limit(name: str, value: int | None, available: int) -> int:
    """How many to show, where None means all."""
    return min(rules.whole(1).or_(None).checked(name, value) or available, available)


def chosen_outputs(model: Model, output: Any) -> dict[int, str]:
    """The outputs to draw, by position, with their labels. A lone output has none."""
    count = len(model.starting_scores)
    labels = model.output_labels[-count:]
    if output is None:
        return {0: ""} if count == 1 else dict(enumerate(map(str, labels)))
    if not isinstance(output, list | tuple):
        output = [output]
    if not output or any(getattr(own, "ndim", 0) or own not in labels for own in output):
        raise ParameterError(f"output must be among {some(labels, 10)}, not {some(output)}.")
    return {labels.index(own): str(own) if count > 1 else "" for own in output}


def sampled_rows(
    model: Model, source: Source, max_rows: int | None, pool: _core.Pool
) -> tuple[Array, _core.Matrix]:
    """Rows from all over the table, the same each time, and their features' bins."""
    if not source.row_count:
        raise DataError("The table has no rows to draw.")
    count = limit("max_rows", max_rows, source.row_count)
    rows = _core.spread_rows(SAMPLE_SEED, count, source.row_count)
    return rows, model.predictor.read_whole(source, None, pool).take(rows, pool)
