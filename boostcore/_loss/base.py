"""What every loss provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boostcore import _core
from boostcore._data.target import Target
from boostcore._data.truth import Truth
from boostcore._types import Array, Floats

Singles = NDArray[np.float32]
# Fills gradients and hessians at the scores, all outputs x rows. Gives each output's gradient unit.
Derivatives = Callable[[Floats, Singles, Singles, _core.Pool], list[float]]

# For scores that count in steps of about 1. Beyond it, float64 rounds a tree's values away.
LARGEST_LOG_ODDS = 1e12


class Refit(NamedTuple):
    """An output whose leaves take the location of their residuals, in place of a Newton step."""

    targets: Floats
    quantile: float
    huber_delta: float = 0.0


def elementwise(function: Callable[[Floats], Floats], values: Floats) -> Floats:
    """One of the core's functions, on an array of any shape."""
    return function(values.ravel()).reshape(values.shape)


class Loss(ABC):
    """Scores are outputs x rows. `training` is the part of `truth` that is not held out."""

    default_metric: str | None
    suitable_metrics: tuple[str, ...]
    largest_step: float | None = None  # what max_delta_step="auto" means
    largest_offset = np.inf
    outputs = 1

    def check(self, target: Target, values: Floats) -> None:  # noqa: B027
        """Refuses targets outside the loss's domain."""

    @abstractmethod
    def starting_scores(self, training: Truth) -> Floats:
        """The constant that minimises the loss."""

    @abstractmethod
    def derivatives(
        self, truth: Truth, training: Truth, rows: Array | None, first: Floats | None
    ) -> Derivatives:
        """`rows` lists the training rows, unless all are.

        `first` has all rows' scores at the outset, if those may lie far from the targets.
        """

    def refits(self, truth: Truth) -> list[Refit]:
        return []

    def by_row(self, scores: Floats) -> Floats:
        """A value per row, or rows x outputs."""
        return scores.reshape(-1) if self.outputs == 1 else np.ascontiguousarray(scores.T)

    def core_link(self) -> str | None:
        """The name under which the core has the same link, if it does."""
        return "identity" if self.outputs == 1 else None

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        """Predictions, shaped as `by_row` does."""
        return self.by_row(scores)
