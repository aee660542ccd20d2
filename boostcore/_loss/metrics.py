"""Metrics. Each is f(targets, predictions, weights), with classes as their positions."""

import math

import numpy as np

from boostcore import _core
from boostcore._loss.base import elementwise, weighted_mean
from boostcore._types import Array, Floats
from boostcore.errors import DataError

Weights = Floats | None

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def mse(targets: Floats, predictions: Floats, weights: Weights) -> float:
    errors = predictions - targets
    return weighted_mean(np.square(errors, out=errors), weights)


def rmse(targets: Floats, predictions: Floats, weights: Weights) -> float:
    return math.sqrt(mse(targets, predictions, weights))


def mae(targets: Floats, predictions: Floats, weights: Weights) -> float:
    return weighted_mean(np.abs(predictions - targets), weights)


def r2(targets: Floats, predictions: Floats, weights: Weights) -> float:
    if targets.ndim == 2:
        pairs = zip(targets.T, predictions.T, strict=True)
        return weighted_mean(np.array([r2(*pair, weights) for pair in pairs]), None)
    if targets.min() == targets.max():
        raise DataError("r2 is undefined where the target is constant.")
    variance = mse(targets, np.full_like(targets, weighted_mean(targets, weights)), weights)
    return 1 - mse(targets, predictions, weights) / variance


def huber(targets: Floats, predictions: Floats, weights: Weights, delta: float) -> float:
    errors = np.abs(predictions - targets)
    within = np.minimum(errors, delta)
    return weighted_mean(within * (errors - within / 2), weights)


def pinball(targets: Floats, predictions: Floats, weights: Weights, quantiles: Floats) -> float:
    errors = (targets.T - predictions.T).T
    return weighted_mean(np.maximum(quantiles * errors, (quantiles - 1) * errors), weights)


def _log(values: Floats, floor: float = float(np.finfo(np.float64).tiny)) -> Floats:
    return elementwise(_core.logarithms, np.maximum(values, floor))


def deviance(targets: Floats, predictions: Floats, weights: Weights, power: float) -> float:
    """Tweedie's mean deviance."""
    log_targets, log_predictions = _log(targets), _log(predictions)
    if power == 1:
        halves = targets * (log_targets - log_predictions) - targets + predictions
    elif power == 2:
        halves = log_predictions - log_targets + targets / predictions - 1
    else:
        own = np.where(targets > 0, elementwise(_core.exponentials, (2 - power) * log_targets), 0)
        falling = elementwise(_core.exponentials, (1 - power) * log_predictions)
        halves = own / ((1 - power) * (2 - power)) + falling * (
            predictions / (2 - power) - targets / (1 - power)
        )
    return 2 * weighted_mean(halves, weights)


def log_loss(targets: Floats, predictions: Floats, weights: Weights) -> float:
    if predictions.ndim == 2:
        chances = predictions[np.arange(len(targets)), targets.astype(np.intp)]
    elif (targets == np.floor(targets)).all():
        chances = np.abs(predictions - (1 - targets))
    else:
        second, first = (_log(own, SMALLEST_PROBABILITY) for own in (predictions, 1 - predictions))
        return -weighted_mean(targets * second + (1 - targets) * first, weights)
    return -weighted_mean(_log(chances, SMALLEST_PROBABILITY), weights)


def likeliest_class(predictions: Floats) -> Array:
    return (predictions > 0.5).astype(np.intp) if predictions.ndim == 1 else predictions.argmax(1)


def accuracy(targets: Floats, predictions: Floats, weights: Weights) -> float:
    if predictions.ndim == 1:
        return weighted_mean(np.where(predictions > 0.5, targets, 1 - targets), weights)
    return weighted_mean((likeliest_class(predictions) == targets).astype(np.float64), weights)


def _by_falling_score(
    targets: Floats, predictions: Floats, weights: Weights
) -> tuple[Floats, Floats]:
    """The weight of the positives and of the negatives at each distinct prediction."""
    if targets.max() == 0 or targets.min() == 1:
        raise DataError("auc and average_precision need both classes among the rows they score.")
    # Sums of ones are exact in any order, so only fractions need the slower stable sort.
    is_exact = weights is None and (targets == np.floor(targets)).all()
    order = np.argsort(-predictions, kind=None if is_exact else "stable")
    starts = np.flatnonzero(np.diff(predictions[order], prepend=np.inf))
    positive, weight = targets[order], 1.0 if weights is None else weights[order]
    return np.add.reduceat(positive * weight, starts), np.add.reduceat(
        (1 - positive) * weight, starts
    )


def auc(targets: Floats, predictions: Floats, weights: Weights) -> float:
    positives, negatives = _by_falling_score(targets, predictions, weights)
    ahead = np.cumsum(positives)
    return weighted_mean(ahead - positives / 2, negatives) / float(ahead[-1])


def average_precision(targets: Floats, predictions: Floats, weights: Weights) -> float:
    positives, negatives = _by_falling_score(targets, predictions, weights)
    return weighted_mean(np.cumsum(positives) / np.cumsum(positives + negatives), positives)
