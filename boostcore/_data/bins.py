"""Each feature's bins, and the binning of columns with them."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data import levels
from boostcore._data.columns import Column, as_codes, as_numbers, is_ready, view
from boostcore._types import Array

# A numeric feature's edges as a float64 NumPy array, or a category's levels as a pyarrow Array.
Bins = Any

# Edges come from this many rows: about 500 to a bin.
SAMPLE_ROWS = 1 << 17
SAMPLE_SEED = 0
# With fewer cells, starting threads takes longer than the work.
THREADED_CELLS = 1 << 17

Result = TypeVar("Result")


def is_levels(bins: Bins) -> bool:
    return isinstance(bins, pa.Array)


def make_binner(features: Sequence[Bins]) -> _core.Binner:
    return _core.Binner(
        [len(bins) + (1 if is_levels(bins) else 2) for bins in features],
        [is_levels(bins) for bins in features],
        np.concatenate([np.empty(0), *(bins for bins in features if not is_levels(bins))]),
    )


def map_columns(
    function: Callable[..., Result], *arguments: Iterable[Any], cells: int, pool: _core.Pool
) -> list[Result]:
    """`map` on threads, for NumPy and Arrow calls that release the GIL."""
    if pool.threads == 1 or cells < THREADED_CELLS:
        return list(map(function, *arguments))
    with ThreadPoolExecutor(pool.threads) as executor:
        return list(executor.map(function, *arguments))


def prepare(
    columns: Sequence[Column], categorical: Sequence[bool], pool: _core.Pool
) -> list[Column]:
    """Each column as numbers or as codes."""
    cells = sum(len(column) for column in columns if not is_ready(column))
    return map_columns(
        lambda column, is_category: (as_codes if is_category else as_numbers)(column),
        columns,
        categorical,
        cells=cells,
        pool=pool,
    )


def sample_rows(row_count: int) -> Array:
    return _core.spread_rows(SAMPLE_SEED, SAMPLE_ROWS, row_count)


def find_edges(
    numbers: Sequence[Column], row_count: int, max_bin: int, pool: _core.Pool
) -> list[Bins]:
    """The edges of prepared columns."""
    rows = sample_rows(row_count)
    is_whole = len(rows) == row_count

    def edges_of(sample: Array) -> Bins:
        sample.sort()
        return _core.find_edges(sample, 0, is_whole, max_bin)

    samples = _core.gather_rows([view(column) for column in numbers], row_count, rows, pool)
    return map_columns(edges_of, samples, cells=samples.size, pool=pool)


def views(prepared: Sequence[Column], features: Sequence[Bins]) -> list[_core.Values]:
    return [
        view(column.indices, levels.code_bins(column.dictionary, bins).astype(np.uint16))
        if is_levels(bins)
        else view(column)
        for column, bins in zip(prepared, features, strict=True)
    ]
