"""A model's trees, in the features' own values. csrc/predict/tree.h gives the order of nodes."""

import functools
from dataclasses import dataclass

import numpy as np

from boostcore._types import Array

NODE = np.dtype(
    [
        ("feature", "<i4"),  # -1 for a leaf
        ("left", "<i4"),  # from the tree's root, with the right child next; a leaf's own number
        ("threshold", "<f8"),  # numbers up to this go left
        ("level_count", "<i4"),  # how many of a category's levels go left
        ("missing_left", "u1"),
        ("rows", "<i8"),
        ("hessian", "<f8"),
        ("gain", "<f8"),
        ("value", "<f8"),  # with the learning rate applied
    ]
)


def copy_nodes(nodes: Array, dtype: np.dtype[np.void]) -> Array:
    """Between the model's nodes and the core's, which differ only in how they give a threshold."""
    copied = np.zeros(len(nodes), dtype)
    for name in set(nodes.dtype.names or ()) & set(dtype.names or ()):
        copied[name] = nodes[name]
    return copied


@dataclass(frozen=True, eq=False)
class Trees:
    nodes: Array
    sizes: Array  # nodes in each tree
    levels: Array  # the lists of levels, in order of growth; each is a position among the feature's

    @functools.cached_property
    def splits(self) -> Array:
        """The positions of the nodes that are not leaves."""
        return np.flatnonzero(self.nodes["feature"] >= 0)

    def tree_numbers(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def roots(self) -> Array:
        """The position of each node's root."""
        return np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)

    def splits_in_growth_order(self) -> Array:
        order: Array = np.argsort((self.roots() + self.nodes["left"])[self.splits])
        return self.splits[order]

    def splits_by_feature(self) -> dict[int, Array]:
        order = self.splits[np.argsort(self.nodes["feature"][self.splits], kind="stable")]
        features, starts = np.unique(self.nodes["feature"][order], return_index=True)
        return dict(zip(features.tolist(), np.split(order, starts[1:]), strict=False))

    def feature_totals(self, field: str | None, feature_count: int) -> Array:
        """The sum of a field over each feature's splits, or with None their number."""
        splits = self.nodes[self.splits]
        amounts = None if field is None else np.maximum(splits[field], 0)
        return np.bincount(splits["feature"], amounts, feature_count).astype(np.float64)
