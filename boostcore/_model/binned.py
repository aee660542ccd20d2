"""Scores the rows of a Dataset, which holds only bins."""

from dataclasses import replace

import numpy as np

from boostcore import _core
from boostcore._data.bins import bin_count, is_levels
from boostcore._data.dataset import Dataset
from boostcore._data.derived import recoded
from boostcore._data.levels import code_bins
from boostcore._data.pairs import PairLookup
from boostcore._model.trees import Table, Trees, move_to_tables
from boostcore._types import Array, Floats
from boostcore.errors import DataError

# By table, the statistic that its splits were grown on: a matrix, its column, and the bin count.
Learned = dict[int, tuple[_core.Matrix, int, int]]


def _fits(table: Table, dataset: Dataset) -> bool:
    for side, feature in enumerate(table.features):
        bins = dataset._binning.bins[feature]
        if is_levels(table.values) != is_levels(bins) or table.reading != "plain":
            return False
        if not is_levels(bins):
            return bool(np.isin(table.values, bins).all())
        levels = table.values if table.second is None else table.values.field(side)
        if not code_bins(levels, dataset._codes_of(feature).levels).all():
            return False
    return True


def fits(trees: Trees, dataset: Dataset) -> bool:
    return all(_fits(table, dataset) for table in trees.tables)


def _level_bins(table: Table, dataset: Dataset) -> Array:
    lookup = None if table.second is None else PairLookup(table.values)
    sides = []
    for feature, levels in zip(
        table.features, lookup.sides if lookup else [table.values], strict=True
    ):
        codes = dataset._codes_of(feature)
        sides.append(np.pad(code_bins(codes.levels, levels), (1, 0)).astype(np.uint16)[codes.rows])
    return lookup.bins(*sides) if lookup else sides[0]


def on_dataset(
    trees: Trees, dataset: Dataset, learned: Learned, pool: _core.Pool
) -> tuple[Trees, _core.Matrix]:
    """The same trees over the Dataset's thresholds, and a matrix with a column for each table."""
    matrix, tables = _core.Matrix(len(dataset), len(trees.tables)), []
    for number, table in enumerate(trees.tables):
        own = dataset._binning.bins[table.feature]
        if not _fits(table, dataset):
            raise DataError(
                f"The model splits {dataset.feature_names[table.feature]!r} where this Dataset's "
                "bins do not. Pass the table in place of the Dataset."
            )
        tables.append(table if is_levels(own) else table._replace(values=own))
        if number in learned:
            grown_on, column, _ = learned[number]
            matrix.borrow(grown_on, column, column + 1)
        elif is_levels(own) and own != table.values:
            binner, values = recoded(
                _level_bins(table, dataset), np.arange(bin_count(table.values))
            )
            matrix.append(binner, [values], pool)
        else:
            matrix.borrow(dataset._matrix, table.feature, table.feature + 1)
    moved = replace(trees, nodes=trees.nodes.copy())
    move_to_tables(moved, tables, {number: number for number in range(len(tables))})
    for number, (_, _, count) in learned.items():
        tables[number] = Table(tables[number].feature, np.arange(count - 2.0))
        splits = moved.nodes["table"] == number
        moved.nodes["last_left"][splits] = moved.nodes["learned"][splits].clip(1, count - 1)
    return replace(moved, tables=tables), matrix


def add_scores(
    trees: Trees, dataset: Dataset, learned: Learned, scores: Floats, pool: _core.Pool
) -> None:
    moved, matrix = on_dataset(trees, dataset, learned, pool)
    moved.router().add_scores(matrix, 0, len(trees), scores, pool)
