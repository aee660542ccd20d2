"""A model's trees as the attributes of ONNX's TreeEnsemble operator."""

from collections import defaultdict
from typing import Any

import numpy as np

from boostcore._exchange.plain_trees import PlainTree, plain_trees
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.model import Model
from boostcore._types import Array

AT_MOST, MEMBER = 0, 6
# The other attributes are lists of integers.
TENSORS = {
    "nodes_modes": "u1",
    "nodes_splits": "f8",
    "membership_values": "f8",
    "leaf_weights": "f8",
}
# A file holds 2 GiB, and a split with its leaf takes up to about 50 bytes.
MOST_SPLITS = 40_000_000


def _tests(tree: PlainTree, columns: Array) -> dict[str, Any]:
    splits, members = tree.splits, []
    if not len(splits):  # any test will do for a lone leaf
        names = ("featureids", "modes", "splits", "missing_value_tracks_true")
        return {f"nodes_{name}": [0] for name in names}
    modes, missing_left = np.full(len(splits), AT_MOST), splits["missing_left"].copy()
    # On levels the threshold is a bin. At 0 it sends only the missing bin left.
    thresholds = np.where(np.isnan(tree.thresholds), splits["last_left"], tree.thresholds)
    for split in np.flatnonzero(splits["last_left"] == 0).tolist():
        if split in tree.left_bins:
            modes[split] = MEMBER
            members += [*[0] * int(missing_left[split]), *sorted(tree.left_bins[split]), np.nan]
        elif not missing_left[split]:
            thresholds[split] = -1
        missing_left[split] = 0
    return {
        "nodes_featureids": columns[splits["table"]],
        "nodes_modes": modes,
        "nodes_splits": thresholds,
        "nodes_missing_value_tracks_true": missing_left,
        "membership_values": members,
    }


def ensemble_attributes(model: Model, columns: list[int]) -> dict[str, Any]:
    """`columns` has each table's. For a median, every tree has a target of its own."""
    copies = model.loss.outputs // model.combination.trees_per_round
    if len(model.trees.splits) * copies > MOST_SPLITS:
        raise Unsupported(f"it needs over {MOST_SPLITS:,} splits, too many for a file of 2 GiB")
    parts, places = defaultdict(list), np.array(columns)
    is_median = model.combination.kind == "median"
    split_count = leaf_count = 0
    for number, tree in enumerate(plain_trees(model)):
        children, values = tree.children, tree.leaves["value"]
        if not len(tree.splits):
            # Each side gets a copy. With a lone leaf first and several outputs, ONNX Runtime
            # adds a stray leaf to it for each pair of tests on levels that it merges.
            children, values = ~np.arange(2)[:, None], np.repeat(values, 2)
        ids = np.where(children < 0, ~children + leaf_count, children + split_count)
        own = _tests(tree, places) | {
            "tree_roots": [split_count],
            "nodes_truenodeids": ids[0],
            "nodes_falsenodeids": ids[1],
            "nodes_trueleafs": children[0] < 0,
            "nodes_falseleafs": children[1] < 0,
            "leaf_weights": values,
            "leaf_targetids": np.full(len(values), number if is_median else tree.output),
        }
        for name, items in own.items():
            if len(items):
                parts[name].append(items)
        split_count, leaf_count = split_count + ids.shape[1], leaf_count + len(values)
    joined = {name: np.concatenate(own) for name, own in parts.items()}
    return {
        name: values.astype(TENSORS[name]) if name in TENSORS else values.astype(int).tolist()
        for name, values in joined.items()
    } | {"n_targets": model.rounds if is_median else model.loss.outputs}
