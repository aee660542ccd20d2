"""A run of feature columns on their way into a matrix, held densely or in compressed form."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data import levels, misread
from boostcore._data.bins import (
    SAMPLE_ROWS,
    THREADED_CELLS,
    Bins,
    is_levels,
    make_binner,
    map_columns,
    sample_rows,
)
from boostcore._data.columns import (
    Column,
    as_codes,
    as_numbers,
    is_all_missing,
    is_ready,
    keep_rows,
    view,
)
from boostcore._data.readings import read_as
from boostcore._data.schema import Feature
from boostcore._data.share import Share
from boostcore._data.sources import Source
from boostcore._data.sources.sparse import SparseSource
from boostcore._data.target import Target
from boostcore._data.team import Team
from boostcore._types import Array, Mask

MOST_COLUMNS_AT_ONCE = 32
MOST_CELLS_AT_ONCE = 1 << 24


class Block(Protocol):
    def find_bins(self, max_bin: int, declared: set[str], share: Share) -> list[Bins]:
        """`declared` names the columns that the user made categories on purpose."""

    def append_to(self, matrix: _core.Matrix, bins: Sequence[Bins]) -> None: ...
    def is_all_missing(self, index: int) -> bool: ...
    def copies_of(self, target: Target) -> Iterator[int]: ...


def conform(source: Source, feature: Feature, name: str, column: Column) -> Column:
    """The column, checked against the kind that the feature had in training."""
    if feature.kind == "empty":
        return pa.nulls(len(column), pa.float64())
    if not feature.accepts(source.types[name]):
        column = feature.conform(column, source, name)
    elif feature.categorical and feature.kind == "number":
        levels.refuse_inexact(column, f"Column {feature.name!r}")
    return read_as(feature.reading, column)


def append_columns(
    matrix: _core.Matrix,
    columns: Sequence[Column],
    bins: Sequence[Bins],
    binner: _core.Binner,
    is_csv: bool,
    pool: _core.Pool,
) -> None:
    def values(column: Column, own: Bins) -> _core.Values:
        if not is_levels(own):
            return view(as_numbers(column))
        # The model may have learned its levels from another format.
        return view(*levels.coded(column, levels.as_in_csv(own) if is_csv else own))

    matrix.append(binner, _converted(values, columns, bins, pool), pool)


def _converted(
    convert: Callable[[Column, Any], Any],
    columns: Sequence[Column],
    each: Sequence[Any],
    pool: _core.Pool,
) -> list[Any]:
    cells = len(columns) and len(columns) * len(columns[0])
    if cells >= THREADED_CELLS:
        cells = sum(len(column) for column in columns if not is_ready(column))
    return map_columns(convert, columns, each, cells=cells, pool=pool)


class DenseBlock:
    def __init__(
        self,
        source: Source,
        features: Sequence[Feature],
        columns: Sequence[Column],
        pool: _core.Pool,
    ) -> None:
        self._features, self._pool, self._is_csv = features, pool, source.is_csv
        self._columns = _converted(
            lambda column, feature: (as_codes if feature.categorical else as_numbers)(column),
            columns,
            features,
            pool,
        )

    def _find_edges(self, max_bin: int, share: Share) -> list[Bins]:
        rows, is_whole = sample_rows(share), share.total <= SAMPLE_ROWS

        def edges_of(sample: Array) -> Bins:
            sample.sort()
            return _core.find_edges(sample, 0, is_whole, max_bin)

        pairs = zip(self._features, self._columns, strict=True)
        numbers = [view(column) for feature, column in pairs if not feature.categorical]
        own = _core.gather_rows(numbers, len(self._columns[0]), rows, self._pool)
        samples = share.gathered(rows, own)
        return map_columns(edges_of, samples, cells=samples.size, pool=self._pool)

    def find_bins(self, max_bin: int, declared: set[str], share: Share) -> list[Bins]:
        edges, bins = iter(self._find_edges(max_bin, share)), []
        for feature, column in zip(self._features, self._columns, strict=True):
            if not feature.categorical:
                bins.append(next(edges))
                continue
            found, rows = levels.count_levels(column, share.team)
            if feature.kind == "text" and feature.name not in declared:
                subject = f"Column {feature.name!r}"
                remedy = f"pass categorical=[{feature.name!r}] if they are labels"
                if self._is_csv:
                    misread.refuse_unparsed(found, rows, subject, remedy)
                else:
                    misread.refuse_numbers_as_text(found, subject, remedy)
            bins.append(levels.frequent_levels(found, rows))
        return bins

    def append_to(self, matrix: _core.Matrix, bins: Sequence[Bins]) -> None:
        append_columns(matrix, self._columns, bins, make_binner(bins), self._is_csv, self._pool)

    def is_all_missing(self, index: int) -> bool:
        return is_all_missing(self._columns[index])

    def copies_of(self, target: Target) -> Iterator[int]:
        return (index for index, column in enumerate(self._columns) if target.is_copied_by(column))


class CompressedBlock:
    """Numeric columns of a CSC matrix. They get the same bins as they would if dense."""

    def __init__(self, matrix: Any, team: Team, pool: _core.Pool) -> None:
        self._matrix, self._team, self._pool = matrix, team, pool
        self._values = as_numbers(matrix.data)

    def find_bins(self, max_bin: int, declared: set[str], share: Share) -> list[Bins]:
        from scipy import sparse

        is_whole = share.total <= SAMPLE_ROWS
        rows = self._matrix if is_whole else self._matrix[sample_rows(share)]
        sample = share.team.merged(rows, lambda *both: sparse.vstack(both, "csc"))
        count = sample.shape[0]
        values = sample.data.astype(np.float64)
        all_zero = _core.find_edges(values[:0], count, is_whole, max_bin)
        bins = []
        for start, stop in pairwise(sample.indptr.tolist()):
            if start == stop:
                bins.append(all_zero)
                continue
            own = values[start:stop]
            own.sort()
            bins.append(_core.find_edges(own, count - len(own), is_whole, max_bin))
        return bins

    def append_to(self, matrix: _core.Matrix, bins: Sequence[Bins]) -> None:
        rows = self._matrix.indices.astype(np.int32, copy=False)
        starts = self._matrix.indptr.astype(np.int64, copy=False)
        in_table = self._team.added(np.diff(starts)), self._team.added(matrix.row_count)
        matrix.append_compressed(
            make_binner(bins), view(self._values), rows, starts, *in_table, self._pool
        )

    def is_all_missing(self, index: int) -> bool:
        own = self._values[self._matrix.indptr[index] : self._matrix.indptr[index + 1]]
        return len(own) == self._matrix.shape[0] and is_all_missing(own)

    def copies_of(self, target: Target) -> Iterator[int]:
        if target.is_text:
            return
        values = target.values if target.labels is None else target.labels[target.values]
        rows = np.flatnonzero(values)
        # A copy needs an entry for each non-zero target.
        suspects = np.diff(self._matrix.indptr) >= (len(rows) if self._team.any(values) else 1)
        for index in np.flatnonzero(suspects).tolist():
            start, stop = self._matrix.indptr[index : index + 2]
            own = self._values[start:stop]
            if np.array_equal(own[own != 0], values[rows]) and np.array_equal(
                self._matrix.indices[start:stop][own != 0], rows
            ):
                yield index


def read_blocks(
    source: Source,
    features: Sequence[Feature],
    names: Sequence[str],
    kept: Mask | None,
    pool: _core.Pool,
) -> Iterator[tuple[slice, Block]]:
    """Each block with the features it holds. Drop it before the next, to save memory."""
    team = source.share.team
    most_rows = team.merged(max(source.row_count, 1), max)
    # Two columns at least, so that reading has work for two threads.
    size = max(2, min(MOST_COLUMNS_AT_ONCE, MOST_CELLS_AT_ONCE // most_rows))

    def dense(group: slice) -> DenseBlock:
        distinct = list(dict.fromkeys(names[group]))
        read = dict(zip(distinct, source.read(distinct), strict=True))
        pairs = zip(features[group], names[group], strict=True)
        columns = [keep_rows(conform(source, f, name, read[name]), kept) for f, name in pairs]
        return DenseBlock(source, features[group], columns, pool)

    def stays_compressed(feature: Feature) -> bool:
        return (
            isinstance(source, SparseSource)
            and feature.kind == "number"
            and not feature.categorical
            and feature.reading == "plain"
        )

    stop = 0
    for is_compressed, run in groupby(features, stays_compressed):
        start, stop = stop, stop + len(list(run))
        if is_compressed and isinstance(source, SparseSource):
            matrix = source.read_compressed(names[start:stop])
            yield (
                slice(start, stop),
                CompressedBlock(matrix if kept is None else matrix[kept], team, pool),
            )
            continue
        for first in range(start, stop, size):
            group = slice(first, min(first + size, stop))
            yield group, dense(group)
    if not source.is_in_memory:
        # Arrow's allocator would otherwise hold the last columns' room throughout training.
        pa.default_memory_pool().release_unused()
