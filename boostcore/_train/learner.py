"""Sets the core's tree learner up from parameters, and turns what it grew into a model's trees."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.bins import Bins, is_levels
from boostcore._data.dataset import Dataset
from boostcore._model.trees import NODE, Trees, copy_nodes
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
    outputs: int,
    gradient_unit: float,
    held_out: Mask | None,
    pool: _core.Pool,
) -> _core.Learner:
    rows = len(train)
    min_rows = max(1, params["min_child_samples"])
    max_depth = params["max_depth"] or MAX_LEAVES
    max_leaves = min(params["num_leaves"] or MAX_LEAVES, 2 ** min(max_depth, 30), rows // min_rows)
    return _core.Learner(
        train._layout(params["bundle"], params["max_conflict_rate"], pool),
        pool,
        outputs=outputs,
        growth={
            "max_leaves": max(1, max_leaves),
            "max_depth": max_depth,
            "depthwise": params["grow_policy"] == "depthwise",
            "tree_feature_share": params["colsample_bytree"],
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
        gradient_unit=gradient_unit,
        included=None if held_out is None else (~held_out).view(np.uint8),
        shard_bounds=shard_bounds(rows),
    )


def collect_trees(grown: Sequence[GrownTree], bins: Sequence[Bins]) -> Trees:
    """Replaces bin numbers by thresholds and by positions among the levels."""
    binned = np.frombuffer(b"".join(tree[0] for tree in grown), _core.NODE)
    trees = Trees(
        nodes=copy_nodes(binned, NODE),
        sizes=np.array([len(tree[0]) // _core.NODE.itemsize for tree in grown], np.int64),
        levels=np.frombuffer(b"".join(tree[1] for tree in grown), np.uint16) - np.uint16(1),
    )
    for feature, positions in trees.splits_by_feature().items():
        if not is_levels(bins[feature]):
            tops = np.append(bins[feature], np.inf)
            trees.nodes["threshold"][positions] = tops[binned["last_left"][positions] - 1]
    return trees
