"""Scores plain arrays and few rows with little fixed cost.

Each call gives None for an input that it is not sure of. The general path then scores that, or
says what is wrong with it, so the two never disagree.
"""

import datetime
import functools
import math
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.bins import is_levels, make_binner
from boostcore._data.buffers import to_numpy
from boostcore._data.levels import INEXACT
from boostcore._data.readings import NEAR_ZERO
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources.base import is_instance, is_sparse
from boostcore._model import narrowing
from boostcore._model.combination import Combination
from boostcore._model.trees import Table, Trees
from boostcore._types import Array, Floats

MakePool = Callable[[], _core.Pool]

_EPOCH = datetime.datetime(1970, 1, 1)
_NUMBER_TYPES = {float, int, bool, np.bool_, *(own.type for own in _core.READABLE_TYPES)}


def _seconds(value: Any) -> float | None:
    if type(value) is datetime.date:
        return float((value - _EPOCH.date()).days * 86_400)
    if type(value) is not datetime.datetime:
        return None
    since = value.replace(tzinfo=None) - _EPOCH - (value.utcoffset() or datetime.timedelta())
    return since.days * 86_400 + since.seconds + since.microseconds / 10**6


def _number(feature: Feature, value: Any) -> float | None:
    """For any kind but text."""
    if value is None or feature.kind == "empty":
        return math.nan
    if feature.kind == "datetime":
        return _seconds(value)
    is_number = feature.kind == "number" and type(value) in _NUMBER_TYPES
    return float(value) if is_number and not INEXACT <= abs(value) < math.inf else None


def _level_numbers(table: Table) -> Array:
    """Text goes by its position."""
    is_text = table.values.type == "large_string"
    return np.arange(len(table.values)) if is_text else to_numpy(table.values)


class QuickScorer:
    def __init__(
        self,
        schema: Schema,
        trees: Trees,
        router: _core.Router,
        combination: Combination,
        link: str | None,
    ) -> None:
        self._schema, self._tables, self._router = schema, trees.tables, router
        self._combination, self._link = combination, link
        self._used = np.array([table.feature for table in trees.tables], np.intp)
        self._width = schema.array_width or len(schema.features)
        self.applies_link = link is not None

    def _scorer(self, positions: list[int], width: int) -> _core.ArrayScorer | None:
        edges, columns = [], []
        for position, table in zip(positions, self._tables, strict=True):
            levels = bins = None
            if is_levels(table.values):
                numbers = _level_numbers(table)
                is_inexact = (
                    numbers.dtype.kind == "i" and np.abs(numbers * 1.0).max(initial=0) >= INEXACT
                )
                if is_inexact or len(numbers) > _core.MAX_BINS - 2:
                    return None
                levels, firsts = np.unique(numbers.astype(np.float64), return_index=True)
                bins = (firsts + 1).astype(np.uint16)
            edges.append(table.values if levels is None else levels)
            near_zero = NEAR_ZERO if table.reading == "zero is missing" else -1.0
            columns.append((position, table.reading == "truncated", near_zero, levels, bins))
        own = self._combination
        return _core.ArrayScorer(
            self._router,
            make_binner(edges),
            columns,
            width,
            own.starting_scores,
            own.divisor(len(own.weights)),
            self._link,
        )

    @functools.cached_property
    def _array_positions(self) -> Array | None:
        """Each table's column in a bare array; None if the model needs named columns."""
        schema = self._schema
        has_levels = any(
            own.categorical and own.name not in schema.coded for own in schema.features
        )
        if not schema.takes_only_numbers or (has_levels and not schema.array_width):
            return None
        return np.array(schema.array_positions)[self._used] if schema.array_width else self._used

    @functools.cached_property
    def _for_arrays(self) -> _core.ArrayScorer | None:
        positions = self._array_positions
        return None if positions is None else self._scorer(positions.tolist(), self._width)

    @functools.cached_property
    def _for_rows(self) -> _core.ArrayScorer | None:
        return self._scorer(list(range(len(self._tables))), len(self._tables))

    @functools.cached_property
    def _text_positions(self) -> list[dict[str, int] | None]:
        return [
            {level: position for position, level in enumerate(table.values.to_pylist())}
            if self._schema.features[table.feature].kind == "text"
            else None
            for table in self._tables
        ]

    def _row(self, row: dict[str, Any]) -> Floats | None:
        values: list[Any] = []
        for feature in self._schema.features:
            value = row.get(feature.name, ...)
            if feature.kind == "text":
                if not (
                    isinstance(value, str)
                    or value is None
                    or (type(value) is float and math.isnan(value))
                ):
                    return None
            elif (
                value is ...
                or isinstance(value, Sized)
                or (value := _number(feature, value)) is None
            ):
                return None
            values.append(value)
        pairs = zip(self._tables, self._text_positions, strict=True)
        return np.array(
            [
                [
                    values[t.feature] if own is None else own.get(values[t.feature], math.nan)
                    for t, own in pairs
                ]
            ],
            float,
        )

    def score(self, data: Any, make_pool: MakePool, linked: bool) -> Floats | None:
        """Predictions if `linked` and `applies_link`; else scores, as outputs x rows."""
        if type(data) is np.ndarray:
            return scorer.score(data, make_pool, linked) if (scorer := self._for_arrays) else None
        if (rows := self._by_table(data)) is None or not (scorer := self._for_rows):
            return None
        return scorer.score(rows, make_pool, linked)

    def _by_table(self, data: Any) -> Array | None:
        if type(data) is dict:
            return self._row(data)
        if is_instance(data, "pandas", "DataFrame") and self._schema.takes_only_numbers:
            return narrowing.from_frame(data, self._schema.names, self._used)
        if is_sparse(data) and self._array_positions is not None:
            return narrowing.from_sparse(data, self._width, self._array_positions)
        return None
