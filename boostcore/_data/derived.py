"""Matrices made from the bins of others."""

from collections.abc import Mapping

import numpy as np

from boostcore import _core
from boostcore._data.bins import Bins, is_levels
from boostcore._types import Array

NewColumn = tuple[_core.Binner, _core.Values]


def recoded(bins: Array, new_bins: Array) -> NewColumn:
    """A category column that has `new_bins[b]` where `bins` has b."""
    binner = _core.Binner([int(new_bins.max()) + 1], [True], np.empty(0))
    return binner, _core.Values(bins, None, 0, new_bins.astype(np.uint16))


def with_columns(
    matrix: _core.Matrix, column_count: int, columns: Mapping[int, NewColumn], pool: _core.Pool
) -> _core.Matrix:
    """The matrix with some columns replaced. It shares the others."""
    if not columns:
        return matrix
    result, done = _core.Matrix(matrix.row_count, column_count), 0
    for position, (binner, values) in sorted(columns.items()):
        result.borrow(matrix, done, position)
        result.append(binner, [values], pool)
        done = position + 1
    result.borrow(matrix, done, column_count)
    return result


def without_absent_levels(
    bins: list[Bins], matrices: list[_core.Matrix], pool: _core.Pool
) -> tuple[list[Bins], list[_core.Matrix]]:
    """Levels that the first matrix lacks become missing in all."""
    bins, changes = list(bins), {}
    for feature, levels in enumerate(bins):
        if not is_levels(levels):
            continue
        occurs = np.bincount(matrices[0].bins(feature), minlength=len(levels) + 1)[1:] > 0
        if not occurs.all():
            bins[feature] = levels.filter(occurs)
            changes[feature] = np.append(0, np.cumsum(occurs) * occurs)
    return bins, [
        with_columns(
            matrix, len(bins), {f: recoded(matrix.bins(f), new) for f, new in changes.items()}, pool
        )
        for matrix in matrices
    ]
