"""Each loss: where boosting starts, its derivatives, and the link from scores to predictions."""

from abc import ABC, abstractmethod

import numpy as np

from boostcore import _core
from boostcore._types import Floats


def weighted_mean(values: Floats, weights: Floats | None) -> float:
    total = len(values) if weights is None else _core.exact_sum(weights)
    return _core.exact_sum(values, weights) / total


class Loss(ABC):
    """Scores are outputs x rows. Class targets are positions in the list of classes."""

    kernel: str
    default_metric: str
    outputs = 1

    @abstractmethod
    def starting_scores(self, targets: Floats, weights: Floats | None) -> Floats:
        """The constant that minimises the loss."""

    @abstractmethod
    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        """A value per row, or rows x outputs."""

    def gradient_unit(self, targets: Floats) -> float:
        return 1.0


class SquaredError(Loss):
    kernel, default_metric = "squared", "rmse"

    def starting_scores(self, targets: Floats, weights: Floats | None) -> Floats:
        low = targets.min()  # taken off first, so that a constant target gives exactly itself
        return np.array([low + weighted_mean(targets - low, weights)])

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        return scores.reshape(-1)

    def gradient_unit(self, targets: Floats) -> float:
        # It scales with the target, so a rescaled target is rounded alike. The odd factor keeps
        # round residuals off the powers of two, where the rounding scale changes.
        return float(np.ptp(targets)) * 0.5772156649 or 1.0


class Softmax(Loss):
    kernel, default_metric = "softmax", "log_loss"

    def __init__(self, classes: int) -> None:
        self.classes = self.outputs = classes

    def starting_scores(self, targets: Floats, weights: Floats | None) -> Floats:
        return _core.logarithms(class_shares(targets, weights, self.classes))

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        return _core.probabilities(scores, pool)


class Logistic(Loss):
    kernel, default_metric = "logistic", "log_loss"

    def starting_scores(self, targets: Floats, weights: Floats | None) -> Floats:
        return np.diff(_core.logarithms(class_shares(targets, weights, 2)))

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        return _core.probabilities(scores, pool).reshape(-1)


def class_shares(targets: Floats, weights: Floats | None, classes: int) -> Floats:
    numbers = targets.astype(np.uint16)
    counts = np.bincount(numbers, minlength=classes)
    totals = counts.astype(np.float64)
    if weights is not None:
        by_class = np.split(weights[np.argsort(numbers, kind="stable")], np.cumsum(counts)[:-1])
        totals = np.array([_core.exact_sum(part) for part in by_class])
    return np.maximum(totals / _core.exact_sum(totals), np.finfo(np.float64).tiny)


CLASS_OBJECTIVES = ("binary", "multiclass")
OBJECTIVES = ("squared_error", *CLASS_OBJECTIVES)


def make_loss(objective: str, class_count: int) -> Loss:
    if objective == "squared_error":
        return SquaredError()
    return Logistic() if class_count == 2 else Softmax(class_count)
