"""The columns of an exported LightGBM model: their names, places and category codes."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from boostcore._data.readings import NEAR_ZERO
from boostcore._data.schema import Feature
from boostcore._exchange.lightgbm_columns import default_names
from boostcore._exchange.names import distinct_names
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.model import Model
from boostcore._types import Array

# These divide the file's own parts, or LightGBM refuses them for the sake of its JSON dump.
FORBIDDEN = re.compile(r'[\s\x00-\x1f"\\,:=\[\]{}\ud800-\udfff]')
# A split stores a bit for every code up to its highest.
HIGHEST_CODE = (1 << 22) - 1


class Layout:
    def __init__(self, model: Model) -> None:
        schema, self._tables = model.schema, model.trees.tables
        self.names = distinct_names(schema.names, [FORBIDDEN.sub("_", n) for n in schema.names])
        self.columns = list(range(len(schema.features)))  # by feature
        if schema.array_width:  # the same array must do, with any columns that were ignored
            self.names, self.columns = default_names(schema.array_width), schema.array_positions
        self.infos = ["none"] * len(self.names)
        self.codes: dict[int, Array] = {}  # by table, those of its levels
        self.level_lists: list[list[Any]] = []
        self.categories: list[int] = []

        tables_of = defaultdict(list)
        for number, table in enumerate(self._tables):
            tables_of[table.feature].append(number)
        for index in np.argsort(self.columns).tolist():
            feature, column, own = schema.features[index], self.columns[index], tables_of[index]
            if feature.categorical:
                in_array = bool(schema.array_width) and feature.kind != "text"
                self._add_category(feature, column, own, in_array or feature.name in schema.coded)
            elif own:
                self._add_number(feature, column, own)

    def _add_number(self, feature: Feature, column: int, tables: list[int]) -> None:
        thresholds = np.concatenate([self._tables[number].values for number in tables])
        # At 0, or just below, a split parts zero from its neighbours in LightGBM too.
        is_inside = (thresholds >= -NEAR_ZERO) & (thresholds < NEAR_ZERO)
        if (is_inside & ~np.isin(thresholds, [0, np.nextafter(0, -1)])).any():
            raise Unsupported(
                f"it splits {feature.name!r} within 1e-35 of zero, where LightGBM reads every "
                "number as 0. Rescale that column and fit again"
            )
        finite = thresholds[np.isfinite(thresholds)].tolist() or [0.0]
        self.infos[column] = f"[{min(finite)}:{max(finite)}]"

    def _add_category(
        self, feature: Feature, column: int, tables: list[int], is_coded: bool
    ) -> None:
        if tables and feature.kind not in ("number", "text"):
            raise Unsupported(f"{feature.name!r} is a category of times, which it cannot list")
        lists = {number: self._tables[number].values.to_pylist() for number in tables}
        levels = list(dict.fromkeys(level for own in lists.values() for level in own))
        if not is_coded:
            self.level_lists.append(levels)
        elif odd := [own for own in levels if not 0 <= own <= HIGHEST_CODE or own % 1]:
            raise Unsupported(
                f"the category {feature.name!r} has the level {odd[0]}, but in an array LightGBM "
                f"needs whole numbers from 0 to {HIGHEST_CODE:,}. Fit on a table with named columns"
            )
        codes = {level: int(level) if is_coded else place for place, level in enumerate(levels)}
        for number, own in lists.items():
            self.codes[number] = np.array([codes[level] for level in own], int)
        if tables:
            self.infos[column] = ":".join(map(str, [-1, *codes.values()]))
        self.categories.append(column)
