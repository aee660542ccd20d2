"""The columns that a model uses, out of a few rows of a frame or sparse matrix, as one array.

The general path spends some microseconds on every column, used or not. Both functions give None
where that path is quicker, or should look at the input.
"""

from typing import Any

import numpy as np

from boostcore._data.sources.sparse import checked_copy
from boostcore._types import Array

MOST_FRAME_ROWS, MOST_SPARSE_CELLS = 2048, 1 << 19
_PLAIN_NUMBERS = set(map(np.dtype, ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "f4", "f8"]))


def from_frame(frame: Any, names: list[str], used: Array) -> Array | None:
    """`used` holds positions in `names`, all of which must be columns of numbers."""
    if len(frame) > MOST_FRAME_ROWS:
        return None
    places = {str(label): place for place, label in enumerate(frame.columns.tolist())}
    if len(places) < frame.shape[1] or not all(map(places.__contains__, names)):
        return None
    positions = np.array([places[name] for name in names])
    if not _PLAIN_NUMBERS.issuperset(frame.dtypes.to_numpy()[positions]):
        return None
    return np.asarray(frame.take(positions[used], axis=1).to_numpy(np.float64))


def from_sparse(matrix: Any, width: int, positions: Array) -> Array | None:
    if matrix.shape[1:] != (width,) or matrix.dtype not in _PLAIN_NUMBERS:
        return None
    if matrix.format not in ("csr", "csc") or matrix.shape[0] * len(positions) > MOST_SPARSE_CELLS:
        return None
    return np.asarray(checked_copy(matrix)[:, positions].toarray())
