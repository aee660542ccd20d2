"""Metrics. Each is f(targets, predictions, weights, team), with classes as their positions."""

import math

import numpy as np

from boostcore import _core
from boostcore._data.team import ALONE, Team
from boostcore._loss.base import elementwise
from boostcore._types import Array, Floats
from boostcore.errors import DataError

Weights = Floats | None

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def mse(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    errors = predictions - targets
    return team.mean(np.square(errors, out=errors), weights)


def rmse(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    return math.sqrt(mse(targets, predictions, weights, team))


def mae(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    return team.mean(np.abs(predictions - targets), weights)


def r2(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    if targets.ndim == 2:
        pairs = zip(targets.T, predictions.T, strict=True)
        return ALONE.mean(np.array([r2(*pair, weights, team) for pair in pairs]))
    if len(set(team.span(targets))) == 1:
        raise DataError("r2 is undefined where the target is constant.")
    variance = mse(targets, np.full_like(targets, team.mean(targets, weights)), weights, team)
    return 1 - mse(targets, predictions, weights, team) / variance


def huber(
    targets: Floats, predictions: Floats, weights: Weights, delta: float, team: Team = ALONE
) -> float:
    errors = np.abs(predictions - targets)
    within = np.minimum(errors, delta)
    return team.mean(within * (errors - within / 2), weights)


def pinball(
    targets: Floats, predictions: Floats, weights: Weights, quantiles: Floats, team: Team = ALONE
) -> float:
    errors = (targets.T - predictions.T).T
    return team.mean(np.maximum(quantiles * errors, (quantiles - 1) * errors), weights)


def _log(values: Floats, floor: float = float(np.finfo(np.float64).tiny)) -> Floats:
    return elementwise(_core.logarithms, np.maximum(values, floor))


def deviance(
    targets: Floats, predictions: Floats, weights: Weights, power: float, team: Team = ALONE
) -> float:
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
    return 2 * team.mean(halves, weights)


def log_loss(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    if predictions.ndim == 2:
        chances = predictions[np.arange(len(targets)), targets.astype(np.intp)]
    elif (targets == np.floor(targets)).all():
        chances = np.abs(predictions - (1 - targets))
    else:
        second, first = (_log(own, SMALLEST_PROBABILITY) for own in (predictions, 1 - predictions))
        return -team.mean(targets * second + (1 - targets) * first, weights)
    return -team.mean(_log(chances, SMALLEST_PROBABILITY), weights)


def likeliest_class(predictions: Floats) -> Array:
    return (predictions > 0.5).astype(np.intp) if predictions.ndim == 1 else predictions.argmax(1)


def accuracy(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    if predictions.ndim == 1:
        return team.mean(np.where(predictions > 0.5, targets, 1 - targets), weights)
    return team.mean((likeliest_class(predictions) == targets).astype(np.float64), weights)


def _by_falling_score(
    targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE
) -> tuple[Floats, Floats]:
    """The weight of the positives and of the negatives at each distinct prediction."""
    if team.all(targets == 0) or team.all(targets == 1):
        raise DataError("auc and average_precision need both classes among the rows they score.")
    order, sides = np.argsort(-predictions), [targets, 1 - targets]
    if weights is not None or team.any(targets != np.floor(targets)):
        sides = [team.on_grid(side if weights is None else side * weights) for side in sides]
    keys = -predictions[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-np.inf))
    amounts = np.array([np.add.reduceat(side[order], starts) for side in sides])
    positives, negatives = team.tally(keys[starts], amounts)[1]
    return positives, negatives


def auc(targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE) -> float:
    positives, negatives = _by_falling_score(targets, predictions, weights, team)
    ahead = np.cumsum(positives)
    return ALONE.mean(ahead - positives / 2, negatives) / float(ahead[-1])


def average_precision(
    targets: Floats, predictions: Floats, weights: Weights, team: Team = ALONE
) -> float:
    positives, negatives = _by_falling_score(targets, predictions, weights, team)
    counted = np.maximum(np.cumsum(positives + negatives), np.finfo(np.float64).tiny)
    return ALONE.mean(np.cumsum(positives) / counted, positives)
