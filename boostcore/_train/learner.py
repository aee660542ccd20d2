"""Sets the core's tree learner up from parameters, and turns what it grew into a model's trees."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.bins import Bins, is_levels
from boostcore._data.dataset import Dataset
from boostcore._model.trees import NODE, LevelTable, Trees, copy_nodes
from boostcore._train.constraints import Constraints
from boostcore._train.parameters import MAX_LEAVES
from boostcore._types import Array, Mask

# Past this, a leaf's histogram is dropped and summed again when it is needed.
HISTOGRAM_BYTES = 256 << 20

GrownTree = tuple[bytes, bytes, int, float]


def shard_bounds(row_count: int) -> Array | None:
    """Where the rows are cut into shards. None leaves it to the core; the model is the same."""
    return None


def make_learner(
    train: Dataset,
    params: dict[str, Any],
    constraints: Constraints,
    outputs: int,
    held_out: Mask | None,
    pool: _core.Pool,
) -> _core.Learner:
    rows = len(train)
    min_rows = max(1, params["min_child_samples"])
    max_depth = params["max_depth"] or MAX_LEAVES
    max_leaves = min(params["num_leaves"] or MAX_LEAVES, 2 ** min(max_depth, 30), rows // min_rows)
    matrix = constraints.ranked(train._matrix, train._binning, pool)
    return _core.Learner(
        train._layout(params["bundle"], params["max_conflict_rate"], pool, matrix),
        pool,
        outputs=outputs,
        growth={
            "max_leaves": max(1, max_leaves),
            "max_depth": max_depth,
            "depthwise": params["grow_policy"] == "depthwise",
            "tree_feature_share": params["colsample_bytree"],
            "level_feature_share": params["colsample_bylevel"],
            "node_feature_share": params["colsample_bynode"],
            "histogram_bytes": HISTOGRAM_BYTES,
        },
        criterion={
            "l1": params["reg_alpha"],
            "l2": params["reg_lambda"],
            "max_step": params["max_delta_step"] or math.inf,
            "min_rows": min_rows,
            "min_hessian": params["min_child_weight"],
            "min_gain": params["min_split_gain"],
            "category_smoothing": params["category_smoothing"],
            "category_l2": params["category_lambda"],
        },
        included=None if held_out is None else (~held_out).view(np.uint8),
        shard_bounds=shard_bounds(rows),
        directions=constraints.directions,
        sets=constraints.sets,
    )


def _list_ranked_levels(trees: Trees, last_left: Array, level_orders: Mapping[int, Array]) -> Trees:
    """Splits on a category's ranks become lists of its levels."""
    order = trees.splits_in_growth_order()
    order = order[np.isin(trees.nodes["feature"][order], list(level_orders))]
    if not len(order):
        return trees
    listed = [level_orders[trees.nodes["feature"][node]][: last_left[node]] for node in order]
    places = np.repeat(trees.level_starts()[order], last_left[order])
    trees.nodes["level_count"][order] = last_left[order]
    return replace(trees, levels=np.insert(trees.levels, places, np.concatenate(listed)))


def collect_trees(
    grown: Sequence[GrownTree], bins: Sequence[Bins], level_orders: Mapping[int, Array]
) -> Trees:
    """Replaces bin numbers by thresholds and by positions among the levels."""
    binned = np.frombuffer(b"".join(tree[0] for tree in grown), _core.NODE)
    trees = Trees(
        nodes=copy_nodes(binned, NODE),
        sizes=np.array([len(tree[0]) // _core.NODE.itemsize for tree in grown], np.int64),
        levels=np.frombuffer(b"".join(tree[1] for tree in grown), np.uint16) - np.uint16(1),
        tables=(),
    )
    trees.nodes["table"] = -1
    tables: list[LevelTable] = []
    for (feature, _), positions in trees.splits_by_column().items():
        if is_levels(bins[feature]):
            trees.nodes["table"][positions] = len(tables)
            tables.append(LevelTable(feature, bins[feature]))
        else:
            tops = np.append(bins[feature], np.inf)
            trees.nodes["threshold"][positions] = tops[binned["last_left"][positions] - 1]
    return _list_ranked_levels(
        replace(trees, tables=tuple(tables)), binned["last_left"], level_orders
    )
