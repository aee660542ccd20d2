"""Every node of a model as a table."""

import numpy as np
import pyarrow as pa

from boostcore._model.model import Model
from boostcore._model.trees import Trees
from boostcore._types import Array


def _depths(trees: Trees) -> Array:
    depths = np.zeros(len(trees.nodes), np.int32)
    lefts = trees.roots() + trees.nodes["left"]
    level = np.unique(trees.roots())
    while len(level):
        parents = level[trees.nodes["feature"][level] >= 0]
        level = np.concatenate([lefts[parents], lefts[parents] + 1])
        depths[level] = np.tile(depths[parents] + 1, 2)
    return depths


def _level_lists(model: Model) -> pa.Array:
    trees = model.trees
    names = [table.levels.cast(pa.string()).to_pylist() for table in trees.tables]
    lists: list[list[str] | None] = [None] * len(trees.nodes)
    starts, listed = trees.level_starts(), trees.levels.tolist()
    for position in np.flatnonzero(trees.nodes["table"] >= 0).tolist():
        node, start = trees.nodes[position], starts[position]
        own = sorted(listed[start : start + node["level_count"]])
        lists[position] = [names[node["table"]][level] for level in own]
    return pa.array(lists, pa.list_(pa.string()))


def node_table(model: Model) -> pa.Table:
    trees, nodes = model.trees, model.trees.nodes
    is_leaf = nodes["feature"] < 0
    tree_numbers, outputs = trees.tree_numbers(), len(model.starting_scores)
    has_threshold = ~is_leaf & (nodes["table"] < 0)

    def where(present: Array, values: Array) -> pa.Array:
        return pa.array(np.ascontiguousarray(values), mask=~present)

    return pa.table(
        {
            "tree": tree_numbers,
            "round": tree_numbers // outputs,
            "output": tree_numbers % outputs,
            "node": np.arange(len(nodes)) - trees.roots(),
            "depth": _depths(trees),
            "feature": pa.array(model.schema.names).take(where(~is_leaf, nodes["feature"])),
            "threshold": where(has_threshold, nodes["threshold"]),
            "levels": _level_lists(model),
            "missing_left": where(~is_leaf, nodes["missing_left"] != 0),
            "left": where(~is_leaf, nodes["left"]),
            "right": where(~is_leaf, nodes["left"] + 1),
            "leaf": where(is_leaf, nodes["left"]),
            "value": nodes["value"].copy(),
            "gain": where(~is_leaf, nodes["gain"]),
            "cover": nodes["hessian"].copy(),
            "rows": nodes["rows"].copy(),
        }
    )
