"""Scores the rows of a Dataset, which holds only bins."""

import numpy as np

from boostcore import _core
from boostcore._data.bins import is_levels, make_binner
from boostcore._data.dataset import Dataset
from boostcore._model.trees import Trees, copy_nodes
from boostcore._types import Floats
from boostcore.errors import DataError


def add_scores(trees: Trees, dataset: Dataset, scores: Floats, pool: _core.Pool) -> None:
    """Refuses trees whose splits do not all fall between the Dataset's bins."""
    bins, nodes = dataset._binning.bins, copy_nodes(trees.nodes, _core.NODE)
    for (feature, table), positions in trees.splits_by_column().items():
        if table >= 0 or is_levels(bins[feature]):
            fits = table >= 0 and trees.tables[table].levels == bins[feature]
        else:
            tops, thresholds = np.append(bins[feature], np.inf), trees.nodes["threshold"][positions]
            found = np.searchsorted(tops, thresholds)
            nodes["last_left"][positions] = found + 1
            fits = np.array_equal(tops[found], thresholds)
        if fits is not True:
            raise DataError(
                f"The model splits {dataset.feature_names[feature]!r} where this Dataset's bins "
                "do not. Pass the table in place of the Dataset."
            )
    router = _core.Router(nodes, trees.sizes, trees.levels + 1, make_binner(bins))
    router.add_scores(dataset._matrix, len(trees), scores, pool)
