"""Features' own values, in the form that pictures need."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from boostcore._data.blocks import conform
from boostcore._data.buffers import to_numpy
from boostcore._data.columns import Column, as_codes, as_numpy
from boostcore._data.levels import code_bins, count_levels
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources import Source
from boostcore._types import Array, Floats

MISSING = "(missing)"


def as_instants(seconds: Floats) -> Array:
    """NumPy dates in UTC, with NaT for NaN."""
    return np.round(seconds * 1e6).astype("datetime64[us]")


class Reading(NamedTuple):
    feature: Feature
    numbers: Floats  # NaN if missing; seconds for times; for a category, positions in `levels`
    levels: pa.Array | None

    def shown(self) -> Array:
        """Each row's level, date or number, as an object."""
        if self.levels is not None:
            names = np.array([*map(str, self.levels.to_pylist()), MISSING], object)
            return np.asarray(names[np.nan_to_num(self.numbers, nan=-1).astype(np.intp)])
        if self.feature.kind == "datetime":
            text = np.datetime_as_string(as_instants(self.numbers), "auto")
            return np.where(np.isnan(self.numbers), MISSING, text).astype(object)
        return self.numbers.astype(object)


def _reading(feature: Feature, column: Column) -> Reading:
    if not feature.categorical:
        return Reading(feature, as_numpy(column).astype(np.float64), None)
    codes = as_codes(column)
    levels = count_levels(codes)[0]
    bins = np.pad(code_bins(codes.dictionary, levels), (0, 1))
    rows = bins[to_numpy(codes.indices.cast(pa.int64()), -1)]
    return Reading(feature, np.where(rows, rows - 1.0, np.nan), levels)


def read_features(schema: Schema, source: Source, features: Sequence[int]) -> list[Reading]:
    located = schema.locate(source)
    names = [located[index] for index in features]
    return [
        _reading(schema.features[index], conform(source, schema.features[index], name, column))
        for index, name, column in zip(features, names, source.read(names), strict=True)
    ]
