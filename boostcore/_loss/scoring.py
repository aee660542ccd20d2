"""Turns the names and functions of `metric=` into scores of one set of rows."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from boostcore._data.truth import Truth
from boostcore._loss import metrics
from boostcore._loss.base import Loss
from boostcore._loss.own_functions import METRIC, called, name_of
from boostcore._loss.ranking import ndcg
from boostcore._loss.regression import Huber, Quantile, Tweedie
from boostcore._types import Floats
from boostcore.errors import DataError, ParameterError

PLAIN = ("rmse", "mse", "mae", "r2", "log_loss", "accuracy", "auc", "average_precision")
METRIC_NAMES = (*PLAIN, "huber", "quantile", "poisson", "gamma", "tweedie", "ndcg")
HIGHER_IS_BETTER = {"r2", "accuracy", "auc", "average_precision", "ndcg"}
NDCG_AT = re.compile(r"ndcg@[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class Metric:
    name: str
    score: Callable[[Floats], float]  # of predictions
    sign: int = 1  # makes lower better


def as_list(choice: Any) -> list[Any]:
    return choice if isinstance(choice, list) else [] if choice is None else [choice]


def _custom(function: Callable[..., Any], truth: Truth) -> Metric:
    name = name_of(function)
    if not truth.team.is_alone:
        raise ParameterError(
            f"The metric {name} would need all rows in one place, so on a cluster "
            "metric= takes only the built-in names."
        )

    def checked(predictions: Floats) -> float:
        # Copies, since these arrays are still in use for training.
        weights = np.ones(len(truth)) if truth.weights is None else truth.weights.copy()
        value = called(function, METRIC, truth.targets.copy(), predictions.copy(), weights)
        if not isinstance(value, int | float | np.integer | np.floating) or math.isnan(value):
            raise ParameterError(f"The metric {name} must return a number, but gave {value!r}.")
        return float(value)

    return Metric(name, checked)


def _function(kind: str, loss: Loss, truth: Truth) -> Callable[..., float]:
    if kind in ("auc", "average_precision") and (
        truth.targets.ndim > 1 or truth.team.any((truth.targets < 0) | (truth.targets > 1))
    ):
        raise DataError(f"The metric {kind!r} needs one target, of zeros and ones.")
    if kind in PLAIN:
        return getattr(metrics, kind)  # type: ignore[no-any-return]
    if isinstance(loss, Huber):
        return partial(metrics.huber, delta=loss.delta)
    if isinstance(loss, Quantile):
        return partial(metrics.pinball, quantiles=loss.quantiles)
    assert isinstance(loss, Tweedie)
    power = {"poisson": 1, "gamma": 2}.get(kind, loss.power)
    if power == 2 and truth.team.any(truth.targets == 0):
        raise DataError(f"The metric {kind!r} needs targets above 0.")
    return partial(metrics.deviance, power=power)


def _built_in(name: str, loss: Loss, truth: Truth) -> Metric:
    kind, _, cut = name.partition("@")
    if kind not in loss.suitable_metrics:
        raise ParameterError(
            f"The metric {name!r} does not suit this objective. "
            f"Use {', '.join(loss.suitable_metrics)}."
        )
    sign = -1 if kind in HIGHER_IS_BETTER else 1
    if kind != "ndcg":
        function = partial(_function(kind, loss, truth), weights=truth.weights, team=truth.team)
        return Metric(name, partial(function, truth.targets), sign)
    if truth.queries is None:
        raise DataError(f"The metric {name!r} needs each row's query. Pass query=.")
    return Metric(name, ndcg(truth, int(cut or truth.share.total)), sign)


def make_metrics(choice: Any, loss: Loss, truth: Truth) -> list[Metric]:
    """With no choice, the loss's own metric if it has one."""
    made: dict[str, Metric] = {}
    for item in as_list(choice or loss.default_metric):
        metric = _built_in(item, loss, truth) if isinstance(item, str) else _custom(item, truth)
        if metric.name in made:
            raise ParameterError(f"Two metrics are both named {metric.name!r}.")
        made[metric.name] = metric
    return list(made.values())


def score(made: list[Metric], predictions: Floats) -> dict[str, float]:
    return {metric.name: metric.score(predictions) for metric in made}
