"""A model's trees, in the features' own values. csrc/predict/tree.h gives the order of nodes."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from boostcore._types import Array

NODE = np.dtype(
    [
        ("feature", "<i4"),  # -1 for a leaf
        ("left", "<i4"),  # from the tree's root, with the right child next; a leaf's own number
        ("threshold", "<f8"),  # numbers up to this go left
        ("table", "<i4"),  # for a split on a category, which table its levels are from; else -1
        ("level_count", "<i4"),  # how many of those levels go left
        ("missing_left", "u1"),
        ("rows", "<i8"),
        ("hessian", "<f8"),
        ("gain", "<f8"),
        ("value", "<f8"),  # with the learning rate applied
    ]
)


class LevelTable(NamedTuple):
    """The levels of a category that a fit knew. To its trees, any other value is missing."""

    feature: int
    levels: pa.Array


def copy_nodes(nodes: Array, dtype: np.dtype[np.void]) -> Array:
    """Between the model's nodes and the core's, which differ only in how they give a test."""
    copied = np.zeros(len(nodes), dtype)
    for name in set(nodes.dtype.names or ()) & set(dtype.names or ()):
        copied[name] = nodes[name]
    return copied


@dataclass(frozen=True, eq=False)
class Trees:
    nodes: Array
    sizes: Array  # nodes in each tree
    levels: Array  # the lists of levels, in order of growth; each is a position in its table
    tables: tuple[LevelTable, ...]

    def __len__(self) -> int:
        return len(self.sizes)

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

    def level_starts(self) -> Array:
        """Where each node's list begins in `levels`."""
        order, starts = self.splits_in_growth_order(), np.zeros(len(self.nodes), np.int64)
        counts = self.nodes["level_count"][order]
        starts[order] = np.cumsum(counts, dtype=np.int64) - counts
        return starts

    def splits_by_column(self) -> dict[tuple[int, int], Array]:
        """The splits' positions, for each feature and table."""
        features, tables = (self.nodes[name][self.splits] for name in ("feature", "table"))
        keys = features.astype(np.int64) * (len(self.tables) + 1) + tables
        order = np.argsort(keys, kind="stable")
        starts = np.unique(keys[order], return_index=True)[1]
        columns = zip(features[order[starts]].tolist(), tables[order[starts]].tolist(), strict=True)
        return dict(zip(columns, np.split(self.splits[order], starts[1:]), strict=False))

    def feature_totals(self, field: str | None, feature_count: int) -> Array:
        """The sum of a field over each feature's splits, or with None their number."""
        splits = self.nodes[self.splits]
        amounts = None if field is None else np.maximum(splits[field], 0)
        return np.bincount(splits["feature"], amounts, feature_count).astype(np.float64)

    def between(self, first: int, stop: int) -> "Trees":
        begin, end = (int(self.sizes[:tree].sum()) for tree in (first, stop))
        low, high = (int(self.nodes["level_count"][:node].sum()) for node in (begin, end))
        part = Trees(
            self.nodes[begin:end], self.sizes[first:stop], self.levels[low:high], self.tables
        )
        return join_trees(part)


def join_trees(*parts: Trees) -> Trees:
    """One after another, with only the tables in use, each once and in order of first use."""
    tables: list[LevelTable] = []
    all_nodes = []
    for part in parts:
        nodes = part.nodes.copy()
        numbers = np.full(len(part.tables) + 1, -1)
        for old in dict.fromkeys(nodes["table"][nodes["table"] >= 0].tolist()):
            table = part.tables[old]
            if table not in tables:
                tables.append(table)
            numbers[old] = tables.index(table)
        nodes["table"] = numbers[nodes["table"]]
        all_nodes.append(nodes)
    return Trees(
        np.concatenate(all_nodes),
        np.concatenate([part.sizes for part in parts]),
        np.concatenate([part.levels for part in parts]),
        tuple(tables),
    )
