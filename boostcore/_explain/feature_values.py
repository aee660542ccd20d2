"""Features' own values, in the form that pictures need."""

from collections.abc import Iterator, Sequence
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
CELLS_AT_ONCE = 1 << 24


def as_instants(seconds: Floats) -> Array:
    """NumPy dates in UTC, with NaT for NaN."""
    return np.round(seconds * 1e6).astype("datetime64[us]")


class FeatureValues(NamedTuple):
    feature: Feature
    numbers: Floats  # NaN if missing; seconds for times; for a category, positions in `levels`
    levels: pa.Array | None

    def at(self, rows: Array) -> "FeatureValues":
        return self._replace(numbers=self.numbers[rows])

    def column(self) -> Column:
        if self.levels is None:
            return self.numbers
        is_missing = np.isnan(self.numbers)
        return self.levels.take(pa.array(np.nan_to_num(self.numbers).astype(int), mask=is_missing))

    def shown(self) -> Array:
        """Each row's level, date or number, as an object."""
        values = self.column()
        if self.feature.kind == "datetime":
            text = np.datetime_as_string(as_instants(as_numpy(values)), "auto")
        elif self.levels is None:
            return self.numbers.astype(object)
        else:
            text = values.cast(pa.large_string()).to_numpy(zero_copy_only=False)
        return np.where(np.isnan(self.numbers), MISSING, text.astype(object))


def _values_of(feature: Feature, column: Column) -> FeatureValues:
    if not feature.categorical:
        return FeatureValues(feature, as_numpy(column).astype(np.float64), None)
    codes = as_codes(column)
    levels = count_levels(codes)[0]
    bins = np.pad(code_bins(codes.dictionary, levels), (0, 1))
    rows = bins[to_numpy(codes.indices.cast(pa.int64()), -1)]
    return FeatureValues(feature, np.where(rows, rows - 1.0, np.nan), levels)


def read_features(
    schema: Schema, source: Source, features: Sequence[int]
) -> Iterator[FeatureValues]:
    located, step = schema.locate(source), max(1, CELLS_AT_ONCE // max(source.row_count, 1))
    for first in range(0, len(features), step):
        group = features[first : first + step]
        for index, column in zip(group, source.read([located[own] for own in group]), strict=True):
            feature = schema.features[index]
            yield _values_of(feature, conform(source, feature, located[index], column))
