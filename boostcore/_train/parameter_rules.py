"""The rules of the booster's parameters that take more than a number or a word."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from boostcore import _rules as rules
from boostcore._loss.losses import OBJECTIVES
from boostcore._loss.scoring import METRIC_NAMES, NDCG_AT
from boostcore.errors import ParameterError


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _is_filled_list(value: Any) -> bool:
    return _is_list(value) and len(value) > 0


def _same(value: Any) -> Any:
    return value


def _is_own_metric(value: Any) -> bool:
    return callable(value) or (isinstance(value, str) and NDCG_AT.fullmatch(value) is not None)


def _learning_rate(value: Any) -> Any:
    if _is_list(value):
        return [rules.POSITIVE.checked("learning_rate", rate) for rate in value]
    return value if callable(value) else float(value)


def _quantiles(value: Any) -> float | list[float]:
    if not _is_list(value):
        return float(value)
    quantiles = [rules.PROPER_SHARE.checked("quantiles", item) for item in value]
    if len(set(quantiles)) < len(quantiles):
        raise ParameterError(f"quantiles must all differ, unlike {quantiles}.")
    return quantiles


def _directions(value: Any) -> Any:
    name, sign = "monotone_constraints", rules.whole(-1, 1)
    if _is_list(value):
        return [sign.checked(name, item) for item in value]
    return {
        _COLUMN.checked(name, key): sign.checked(f"{name}[{key!r}]", item)
        for key, item in value.items()
    }


_ONE_METRIC = rules.Rule("a function, 'ndcg@K'", _is_own_metric, _same, METRIC_NAMES)
_COLUMN = rules.Rule(
    "column names or positions",
    lambda value: isinstance(value, str) or rules.whole(0).test(value),
    lambda value: str(value) if isinstance(value, str) else int(value),
)

OBJECTIVE = rules.Rule("a function", callable, _same, ("auto", *OBJECTIVES))
METRIC = rules.Rule(
    "a function, a list of metrics, 'ndcg@K'",
    lambda value: _is_own_metric(value) or _is_filled_list(value),
    lambda value: (
        [_ONE_METRIC.checked("metric", item) for item in value] if _is_list(value) else value
    ),
    (*METRIC_NAMES, None),
)
LEARNING_RATE = rules.Rule(
    "a number above 0, a list of them, a function",
    lambda value: rules.POSITIVE.test(value) or _is_filled_list(value) or callable(value),
    _learning_rate,
    ("auto",),
)
QUANTILES = rules.Rule(
    "a number between 0 and 1, a list of them",
    lambda value: rules.PROPER_SHARE.test(value) or _is_filled_list(value),
    _quantiles,
    (None,),
)
TWEEDIE_POWER = rules.Rule(
    "a number from 1 to 2",
    lambda value: rules.POSITIVE.test(value) and 1 <= value <= 2,
    float,
    (None,),
)
CLASS_WEIGHT = rules.Rule(
    "a dict of labels to weights",
    lambda value: isinstance(value, Mapping),
    lambda weights: {
        label.item() if isinstance(label, np.generic) else label: rules.POSITIVE.checked(
            f"class_weight[{label!r}]", weight
        )
        for label, weight in weights.items()
    },
    ("balanced", None),
)
MONOTONE = rules.Rule(
    "a dict of columns to 1, -1 or 0, a list with one of those for each feature",
    lambda value: isinstance(value, Mapping) or _is_list(value),
    _directions,
    (None,),
)
INTERACTIONS = rules.Rule(
    "a list of lists of columns",
    lambda value: _is_list(value) and all(_is_list(own) or isinstance(own, set) for own in value),
    lambda value: [
        [
            _COLUMN.checked("interaction_constraints", item)
            for item in (sorted(own, key=str) if isinstance(own, set) else own)
        ]
        for own in value
    ],
    (None,),
)
PATH = rules.Rule(
    "a path",
    lambda value: isinstance(value, str | os.PathLike) and os.fspath(value) != "",
    os.fsdecode,
    (None,),
)
