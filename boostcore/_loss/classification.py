"""The losses for classes."""

import numpy as np

from boostcore import _core
from boostcore._data.truth import Truth
from boostcore._loss.base import LARGEST_LOG_ODDS, Derivatives, Loss, Singles
from boostcore._types import Array, Floats

SMALLEST_SHARE = np.finfo(np.float64).tiny


def class_shares(truth: Truth, classes: int) -> Floats:
    """With two classes, a target may be the probability of the second."""
    if classes == 2:
        parts = 1 - truth.targets, truth.targets
        totals = np.array([truth.team.sum(part, truth.weights) for part in parts])
    else:
        numbers = truth.targets.astype(np.uint16)
        counts = np.bincount(numbers, minlength=classes)
        totals = truth.team.added(counts).astype(np.float64)
        if truth.weights is not None:
            in_order = truth.weights[np.argsort(numbers, kind="stable")]
            totals = np.array(list(map(truth.team.sum, np.split(in_order, counts.cumsum()[:-1]))))
    return np.asarray(np.maximum(totals / _core.exact_sum(totals), SMALLEST_SHARE))


class _Classification(Loss):
    kernel: str
    default_metric = "log_loss"
    largest_step = 10.0  # an unbounded step on a rare class can diverge
    largest_offset = LARGEST_LOG_ODDS

    def __init__(self, classes: int, estimator: str) -> None:
        self.outputs, self._estimator = classes if classes > 2 else 1, estimator
        if estimator == "AdaBoost":
            self.default_metric = "accuracy"

    def derivatives(
        self, truth: Truth, training: Truth, rows: Array | None, first: Floats | None
    ) -> Derivatives:
        def fill(
            scores: Floats, gradients: Singles, hessians: Singles, pool: _core.Pool
        ) -> list[float]:
            _core.fill_derivatives(
                self.kernel, scores, truth.targets, truth.weights, gradients, hessians, pool
            )
            return [1.0] * self.outputs

        return fill

    def core_link(self) -> str | None:
        return {"AdaBoost": None, "Forest": super().core_link()}.get(self._estimator, "chances")

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        if self._estimator == "Forest":  # its scores are shares already
            return self.by_row(scores)
        # AdaBoost's votes estimate half of the log odds.
        chances = _core.probabilities(2 * scores if self._estimator == "AdaBoost" else scores, pool)
        return chances.reshape(-1) if self.outputs == 1 else chances


class Softmax(_Classification):
    kernel = "softmax"
    suitable_metrics = ("log_loss", "accuracy")

    def starting_scores(self, training: Truth) -> Floats:
        return _core.logarithms(class_shares(training, self.outputs))


class Logistic(_Classification):
    kernel = "logistic"
    suitable_metrics = ("log_loss", "accuracy", "auc", "average_precision", "rmse", "mse", "mae")

    def starting_scores(self, training: Truth) -> Floats:
        shares = class_shares(training, 2)
        log_odds = np.diff(_core.logarithms(shares))
        if training.offsets is None:
            return log_odds
        # Newton's method on the mean chance, which rises with the score; halving where it strays.
        high, low = (log_odds - end for end in training.team.span(training.offsets))
        score, pool = log_odds - training.mean(training.offsets), _core.Pool(1)
        for _ in range(100):
            chances = self.link((training.offsets + score)[None], pool)
            excess = training.mean(chances) - shares[1]
            slope = training.mean(chances * (1 - chances))
            if abs(excess) <= 1e-10 * slope:
                break
            low, high = (low, score) if excess > 0 else (score, high)
            score = score - excess / max(slope, 1e-100)
            score = score if low < score < high else (low + high) / 2
        return score
