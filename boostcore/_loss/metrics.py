"""Metrics. Each is f(targets, predictions, weights), with classes as their positions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._loss.losses import weighted_mean
from boostcore._types import Array, Floats
from boostcore.errors import DataError, ParameterError

Weights = Floats | None
MetricFunction = Callable[[Floats, Floats, Weights], float]

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def mse(targets: Floats, predictions: Floats, weights: Weights) -> float:
    errors = predictions - targets
    return weighted_mean(np.square(errors, out=errors), weights)


def rmse(targets: Floats, predictions: Floats, weights: Weights) -> float:
    return math.sqrt(mse(targets, predictions, weights))


def mae(targets: Floats, predictions: Floats, weights: Weights) -> float:
    return weighted_mean(np.abs(predictions - targets), weights)


def r2(targets: Floats, predictions: Floats, weights: Weights) -> float:
    if targets.min() == targets.max():
        raise DataError("r2 is undefined where the target is constant.")
    variance = mse(targets, np.full_like(targets, weighted_mean(targets, weights)), weights)
    return 1 - mse(targets, predictions, weights) / variance


def log_loss(targets: Floats, predictions: Floats, weights: Weights) -> float:
    if predictions.ndim == 1:
        chances = np.abs(predictions - (1 - targets))
    else:
        chances = predictions[np.arange(len(targets)), targets.astype(np.intp)]
    return -weighted_mean(_core.logarithms(np.maximum(chances, SMALLEST_PROBABILITY)), weights)


def likeliest_class(predictions: Floats) -> Array:
    return (predictions > 0.5).astype(np.intp) if predictions.ndim == 1 else predictions.argmax(1)


def accuracy(targets: Floats, predictions: Floats, weights: Weights) -> float:
    return weighted_mean((likeliest_class(predictions) == targets).astype(np.float64), weights)


def _by_falling_score(
    targets: Floats, predictions: Floats, weights: Weights
) -> tuple[Floats, Floats]:
    """The weight of the positives and of the negatives at each distinct prediction."""
    if targets.min() == targets.max():
        raise DataError("auc and average_precision need both classes among the rows they score.")
    # Sums of ones are exact in any order, so only weights need the slower stable sort.
    order = np.argsort(-predictions, kind=None if weights is None else "stable")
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


@dataclass(frozen=True)
class Metric:
    name: str
    function: MetricFunction
    higher_is_better: bool = False


_NUMBERS, _TWO, _MANY = "regression", "two classes", "more than two classes"
_BUILT_IN: dict[str, tuple[Metric, set[str]]] = {
    function.__name__: (Metric(function.__name__, function, higher_is_better), tasks)
    for function, higher_is_better, tasks in [
        (rmse, False, {_NUMBERS, _TWO}),
        (mse, False, {_NUMBERS, _TWO}),
        (mae, False, {_NUMBERS, _TWO}),
        (r2, True, {_NUMBERS}),
        (log_loss, False, {_TWO, _MANY}),
        (accuracy, True, {_TWO, _MANY}),
        (auc, True, {_TWO}),
        (average_precision, True, {_TWO}),
    ]
}
METRIC_NAMES = tuple(_BUILT_IN)


def _custom(function: Callable[..., Any]) -> Metric:
    name = getattr(function, "__name__", type(function).__name__)

    def checked(targets: Floats, predictions: Floats, weights: Weights) -> float:
        # Copies, since these arrays are still in use for training.
        all_weights = np.ones(len(targets)) if weights is None else weights.copy()
        value = function(targets.copy(), predictions.copy(), all_weights)
        if not isinstance(value, int | float | np.integer | np.floating) or math.isnan(value):
            raise ParameterError(f"The metric {name} must return a number, but gave {value!r}.")
        return float(value)

    return Metric(name, checked)


def as_list(choice: Any) -> list[Any]:
    return choice if isinstance(choice, list) else [choice]


def make_metrics(wanted: Sequence[str | Callable[..., Any]], class_count: int) -> list[Metric]:
    """`class_count` is 0 for regression."""
    task = {0: _NUMBERS, 2: _TWO}.get(class_count, _MANY)
    suitable = [name for name, (_, tasks) in _BUILT_IN.items() if task in tasks]
    metrics: dict[str, Metric] = {}
    for item in wanted:
        if isinstance(item, str) and item not in suitable:
            raise ParameterError(
                f"The metric {item!r} does not suit {task}. Use {', '.join(suitable)}."
            )
        metric = _BUILT_IN[item][0] if isinstance(item, str) else _custom(item)
        if metric.name in metrics:
            raise ParameterError(f"Two metrics are both named {metric.name!r}.")
        metrics[metric.name] = metric
    return list(metrics.values())


def score(
    metrics: Sequence[Metric], targets: Floats, predictions: Floats, weights: Weights
) -> dict[str, float]:
    return {metric.name: metric.function(targets, predictions, weights) for metric in metrics}
