"""Sets the core's tree learner up from parameters."""

import math
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.dataset import Dataset
from boostcore._train.columns import Columns
from boostcore._train.shared_parameters import MAX_LEAVES
from boostcore._types import Mask

# Past this, a leaf's histogram is dropped and summed again when it is needed.
HISTOGRAM_BYTES = 256 << 20
POLICY_ORDERS = {"leafwise": "best", "depthwise": "shallow", "symmetric": "symmetric"}

GrownTree = tuple[bytes, bytes, int, float]


def growth_limits(
    params: dict[str, Any], rows: int, most_leaves: int
) -> tuple[dict[str, float], dict[str, float]]:
    """The core's growth and criterion. A parameter that the estimator lacks has no effect."""
    min_rows = max(1, params["min_child_samples"])
    max_depth = params["max_depth"] or most_leaves
    if params["grow_policy"] == "symmetric" and params["num_leaves"] and not params["max_depth"]:
        max_depth = params["num_leaves"].bit_length() - 1
    max_leaves = min(params["num_leaves"] or most_leaves, 2 ** min(max_depth, 30), rows // min_rows)
    growth = {
        "max_leaves": max(1, max_leaves),
        "max_depth": max_depth,
        "order": _core.ORDERS[POLICY_ORDERS[params["grow_policy"]]],
        "tree_feature_share": params["colsample_bytree"],
        "level_feature_share": params.get("colsample_bylevel", 1),
        "node_feature_share": params.get("colsample_bynode", 1),
        "histogram_bytes": HISTOGRAM_BYTES,
    }
    criterion = {
        "l1": params.get("reg_alpha", 0),
        "l2": params.get("reg_lambda", 0),
        "max_step": params.get("max_delta_step") or math.inf,
        "min_rows": min_rows,
        "min_hessian": params["min_child_weight"],
        "min_gain": params["min_split_gain"],
        "category_smoothing": params.get("category_smoothing", 0),
        "category_l2": params.get("category_lambda", 0),
    }
    return growth, criterion


def make_learner(
    train: Dataset,
    matrix: _core.Matrix,
    params: dict[str, Any],
    columns: Columns,
    outputs: int,
    held_out: Mask | None,
    pool: _core.Pool,
) -> _core.Learner:
    growth, criterion = growth_limits(params, train._roles.share.total, MAX_LEAVES)
    return _core.Learner(
        train._layout(params["bundle"], params["max_conflict_rate"], pool, matrix),
        pool,
        outputs=outputs,
        growth=growth,
        criterion=criterion,
        included=None if held_out is None else (~held_out).view(np.uint8),
        directions=columns.directions,
        sets=columns.sets,
    )
