"""SciPy sparse matrices. An absent entry is 0, and repeated entries add up, as in `toarray()`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.columns import Column
from boostcore._data.sources.base import Batch, Source, batch_rows, position_names, refuse_too_wide
from boostcore._data.sources.conversion import type_of
from boostcore._wording import first_line
from boostcore.errors import DataError


def checked_copy(matrix: Any) -> Any:
    """A shallow one. SciPy's conversions trust the indices, and crash on bad ones."""
    from scipy import sparse

    try:
        if matrix.format not in ("csr", "csc"):
            entries = matrix.tocoo()
            return sparse.coo_array((entries.data, (entries.row, entries.col)), shape=matrix.shape)
        rebuilt = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
        rebuilt.check_format(full_check=True)
        if (np.diff(rebuilt.indptr) < 0).any():  # SciPy skips this when the last one is 0
            raise ValueError("indptr must be a non-decreasing sequence")
    except ValueError as error:
        raise DataError(f"The sparse matrix is malformed: {first_line(error)}") from error
    return rebuilt


class SparseSource(Source):
    named = False
    is_in_memory = True

    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2:
            raise DataError(f"A sparse table needs rows and columns, but has shape {matrix.shape}.")
        refuse_too_wide(matrix.shape[1])
        if matrix.shape[0] > _core.MAX_ROWS:
            raise DataError(
                f"The table has {matrix.shape[0]:,} rows, over the limit of {_core.MAX_ROWS:,}."
            )
        self._matrix = checked_copy(matrix).tocsc()
        if matrix.dtype.kind not in "fiub":
            raise DataError(f"The sparse matrix holds {matrix.dtype}, but real numbers are needed.")
        if not self._matrix.has_canonical_format:
            self._matrix = self._matrix.copy()
            self._matrix.sum_duplicates()
        self.types = dict.fromkeys(position_names(matrix.shape[1]), type_of(self._matrix.data))

    @property
    def row_count(self) -> int:
        return int(self._matrix.shape[0])

    def read_compressed(self, names: Sequence[str]) -> Any:
        """The columns in CSC form, with ascending rows."""
        positions = np.array([int(name[1:]) for name in names], np.intp)
        is_all = np.array_equal(positions, np.arange(self._matrix.shape[1]))
        return self._matrix if is_all else self._matrix[:, positions]

    def read(self, names: Sequence[str]) -> list[Column]:
        return list(self.read_compressed(names).toarray().T)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        matrix, step = self.read_compressed(names).tocsr(), batch_rows(len(names))
        for start in range(0, self.row_count, step):
            part = matrix[start : start + step].toarray()
            yield len(part), list(part.T)

    def parts(self, names: Sequence[str]) -> Iterator[Source]:
        yield self
