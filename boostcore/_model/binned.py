"""Scores the rows of a Dataset, which holds only bins."""

from dataclasses import replace

import numpy as np

from boostcore import _core
from boostcore._data.bins import Bins, is_levels
from boostcore._data.dataset import Dataset
from boostcore._data.derived import recoded
from boostcore._data.levels import code_bins
from boostcore._model.trees import Table, Trees, move_to_tables
from boostcore._types import Floats
from boostcore.errors import DataError


def _fits(table: Table, bins: Bins) -> bool:
    if is_levels(table.values) != is_levels(bins) or table.reading != "plain":
        return False
    if is_levels(bins):
        return bool(code_bins(table.values, bins).all())
    return bool(np.isin(table.values, bins).all())


def on_dataset(trees: Trees, dataset: Dataset, pool: _core.Pool) -> tuple[Trees, _core.Matrix]:
    """The same trees over the Dataset's thresholds, and a matrix with a column for each table."""
    bins, tables = dataset._binning.bins, []
    matrix = _core.Matrix(len(dataset), len(trees.tables))
    for table in trees.tables:
        own = bins[table.feature]
        if not _fits(table, own):
            raise DataError(
                f"The model splits {dataset.feature_names[table.feature]!r} where this Dataset's "
                "bins do not. Pass the table in place of the Dataset."
            )
        tables.append(table if is_levels(own) else table._replace(values=own))
        if is_levels(own) and own != table.values:
            new_bins = np.pad(code_bins(own, table.values), (1, 0))
            binner, values = recoded(dataset._matrix.bins(table.feature), new_bins)
            matrix.append(binner, [values], pool)
        else:
            matrix.borrow(dataset._matrix, table.feature, table.feature + 1)
    moved = replace(trees, nodes=trees.nodes.copy())
    move_to_tables(moved, tables, {number: number for number in range(len(tables))})
    return replace(moved, tables=tables), matrix


def add_scores(trees: Trees, dataset: Dataset, scores: Floats, pool: _core.Pool) -> None:
    moved, matrix = on_dataset(trees, dataset, pool)
    moved.router().add_scores(matrix, 0, len(trees), scores, pool)
