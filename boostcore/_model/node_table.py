"""Every node of a model as a table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostcore._data.bins import is_levels
from boostcore._model.model import Model
from boostcore._model.trees import Trees
from boostcore._types import Array


def _depths(trees: Trees) -> Array:
    depths = np.zeros(len(trees.nodes), np.int32)
    lefts = trees.roots() + trees.nodes["left"]
    level = np.unique(trees.roots())
    while len(level):
        parents = level[trees.nodes["table"][level] >= 0]
        level = np.concatenate([lefts[parents], lefts[parents] + 1])
        depths[level] = np.tile(depths[parents] + 1, 2)
    return depths


def _level_lists(trees: Trees) -> pa.Array:
    names = {
        number: pc.binary_join_element_wise(
            *(side.values.cast(pa.string()) for side in table.sides()), " & "
        ).to_pylist()
        for number, table in enumerate(trees.tables)
        if is_levels(table.values)
    }
    lists: list[list[str] | None] = [None] * len(trees.nodes)
    listed = trees.left_bins()
    for position in np.flatnonzero(np.isin(trees.nodes["table"], list(names))).tolist():
        node = trees.nodes[position]
        own = names[node["table"]]
        lists[position] = own[: node["last_left"]] + [
            own[bin - 1] for bin in sorted(listed.get(position, ()))
        ]
    return pa.array(lists, pa.list_(pa.string()))


def _shares(model: Model) -> dict[str, pa.Array]:
    """For trees that serve several classes, what each leaf adds to which."""
    trees = model.trees
    if not len(trees.shares):
        return {}
    ends = np.append(0, np.cumsum(trees.share_counts(), dtype=np.int64))
    classes = pa.array(model.classes).take(trees.classes)
    return {
        "classes": pa.LargeListArray.from_arrays(ends, classes),
        "shares": pa.LargeListArray.from_arrays(ends, trees.shares),
    }


def node_table(model: Model) -> pa.Table:
    trees, nodes = model.trees, model.trees.nodes
    is_leaf, thresholds = nodes["table"] < 0, trees.thresholds()
    tree_numbers, outputs = trees.tree_numbers(), model.combination.trees_per_round
    # A name may hold a lone surrogate, which Arrow's text cannot.
    names = pa.array([name.encode(errors="replace") for name in model.schema.names], pa.string())
    seconds = trees.features(-1)

    def where(present: Array, values: Array) -> pa.Array:
        return pa.array(np.ascontiguousarray(values), mask=~present)

    return pa.table(
        {
            "tree": tree_numbers,
            "round": tree_numbers // outputs,
            "output": tree_numbers % outputs,
            "node": np.arange(len(nodes)) - trees.roots(),
            "depth": _depths(trees),
            "feature": names.take(where(~is_leaf, trees.features())),
            "paired_with": names.take(where(seconds != trees.features(), seconds)),
            "threshold": where(~np.isnan(thresholds), thresholds),
            "levels": _level_lists(trees),
            "missing_left": where(~is_leaf, nodes["missing_left"] != 0),
            "left": where(~is_leaf, nodes["left"]),
            "right": where(~is_leaf, nodes["left"] + 1),
            "leaf": where(is_leaf, nodes["left"]),
            "value": nodes["value"].copy(),
            "gain": where(~is_leaf, nodes["gain"]),
            "cover": nodes["hessian"].copy(),
            "rows": nodes["rows"].copy(),
        }
        | _shares(model)
    )
