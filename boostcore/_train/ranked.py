"""Categories that the learner splits by an order of their levels, as it does numbers."""

from collections.abc import Mapping

import numpy as np

from boostcore import _core
from boostcore._data.bins import make_binner
from boostcore._data.buffers import to_arrow
from boostcore._data.dataset import Dataset
from boostcore._data.derived import with_columns
from boostcore._model.trees import Table
from boostcore._types import Array

# By feature, the positions of its levels from the lowest to the highest.
LevelOrders = Mapping[int, Array]


def ranked_matrix(dataset: Dataset, orders: LevelOrders, pool: _core.Pool) -> _core.Matrix:
    columns = {}
    for feature, order in orders.items():
        ranks = np.append(np.nan, np.argsort(order)).astype(np.float32)
        edges = np.arange(len(order) - 1) + 0.5
        columns[feature] = make_binner([edges]), _core.Values(ranks[dataset._matrix.bins(feature)])
    return with_columns(dataset._matrix, dataset.shape[1], columns, pool)


def column_tables(dataset: Dataset, orders: LevelOrders) -> list[Table]:
    """What the bins of each column of `ranked_matrix` stand for."""
    return [
        Table(feature, bins.take(to_arrow(orders[feature])), True)
        if feature in orders
        else Table(feature, bins)
        for feature, bins in enumerate(dataset._binning.bins)
    ]
