"""What a feature's bins are, and the rows that they are found from."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data.share import Share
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


def bin_count(bins: Bins) -> int:
    return len(bins) + (1 if is_levels(bins) else 2)


def make_binner(features: Sequence[Bins]) -> _core.Binner:
    return _core.Binner(
        list(map(bin_count, features)),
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


def sample_rows(share: Share) -> Array:
    return share.sample(SAMPLE_SEED, SAMPLE_ROWS)
