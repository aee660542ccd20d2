"""Trees that are fitted to the target itself, as forests and AdaBoost grow them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.bins import Bins, bin_count, is_levels
from boostcore._model.trees import Trees
from boostcore._train.inputs import Inputs
from boostcore._train.learner import growth_limits
from boostcore._train.ranked import column_tables, ranked_matrix
from boostcore._train.task import Task
from boostcore._types import Floats

DirectTree = Sequence[bytes]


def _middles(bins: Bins) -> Floats:
    """A value for each bin. The outermost two are at their only edge."""
    if is_levels(bins) or not len(bins):
        return np.arange(bin_count(bins), dtype=np.float64)
    halves = np.pad(bins, (2, 1), "edge") / 2
    return np.asarray(halves[:-1] + halves[1:])


class DirectGrowth:
    """One fit's matrices and tables, and learners over them."""

    def __init__(self, inputs: Inputs, task: Task, params: dict[str, Any]) -> None:
        train, pool = inputs.train, _core.pool_for(params["n_jobs"])
        # The best subset of many levels always looks good and crowds the other features out,
        # so such a category is split by how frequent its levels are.
        orders = {
            feature: np.argsort(
                -np.bincount(train._matrix.bins(feature), minlength=len(bins) + 1)[1:],
                kind="stable",
            )
            for feature, bins in enumerate(train._binning.bins)
            if is_levels(bins) and len(bins) > _core.MOST_SORTED_LEVELS
        }
        self._task, self._params = task, params
        self.tables = column_tables(train, orders)
        self.matrix = ranked_matrix(train, orders, pool)
        self.valid = None if inputs.valid is None else ranked_matrix(inputs.valid, orders, pool)

    def learner(
        self, pool: _core.Pool, *, random_cuts: bool, by_error: bool = False, **options: bool
    ) -> _core.DirectLearner:
        classes = self._task.classes
        growth, criterion = growth_limits(self._params, self.matrix.row_count, most_leaves=1 << 29)
        if self._params["num_leaves"] is None:
            growth["order"] = _core.ORDERS["newest"]
        return _core.DirectLearner(
            self.matrix,
            self._task.truth.targets,
            pool,
            class_count=0 if classes is None else len(classes),
            impurity="variance" if classes is None else "error" if by_error else "gini",
            growth=growth,
            criterion=criterion,
            middles=np.concatenate([_middles(t.values) for t in self.tables])
            if random_cuts
            else None,
            **options,
        )

    def trees(self, grown: Sequence[DirectTree]) -> Trees:
        return Trees.from_bytes(self.tables, grown)
