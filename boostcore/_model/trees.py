"""A model's trees, with the tables that tie their splits to the features' own values.

csrc/predict/tree.h describes the nodes. A split names a table, and its bins are that table's:
0 for missing values, and from 1 the stretches between its thresholds, or its levels.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from boostcore import _core
from boostcore._data.bins import Bins, bin_count, is_levels
from boostcore._data.readings import Reading
from boostcore._types import Array, Floats

NODE = _core.NODE
ARRAYS = {
    "sizes": np.dtype("<i8"),
    "nodes": NODE,
    "levels": np.dtype("<u2"),
    "classes": np.dtype("<u2"),
    "shares": np.dtype("<f8"),
}


class Table(NamedTuple):
    """A feature's thresholds, or the levels that a fit knew. Any other level is missing."""

    feature: int
    values: Bins
    ranked: bool = False  # the levels have an order, and are split as numbers are
    reading: Reading = "plain"
    statistic: str = ""  # the target statistic that ranked the levels, if one did
    second: int | None = None  # with another feature, the levels are pairs of theirs

    @property
    def features(self) -> tuple[int, ...]:
        return (self.feature,) if self.second is None else (self.feature, self.second)

    def sides(self) -> list["Table"]:
        """A table for each of its features. A pair's give the two halves of its levels."""
        if self.second is None:
            return [self]
        return [
            self._replace(feature=feature, values=levels, second=None)
            for feature, levels in zip(self.features, self.values.flatten(), strict=True)
        ]

    @property
    def lists_levels(self) -> bool:
        return is_levels(self.values) and not self.ranked


@dataclass(frozen=True, eq=False)
class Trees:
    tables: Sequence[Table]
    sizes: Array  # nodes in each tree
    nodes: Array
    levels: Array  # the bins that each split on a category sends left, in order of growth
    # Where one tree serves several classes: each leaf's classes and shares, in order of nodes.
    classes: Array = field(default_factory=lambda: np.empty(0, np.uint16))
    shares: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def from_bytes(cls, tables: Sequence[Table], grown: Sequence[Sequence[bytes]]) -> "Trees":
        """From each tree's nodes and levels, and any classes and shares, as the core gives them."""
        sizes = np.array([len(tree[0]) // NODE.itemsize for tree in grown], np.int64)
        parts = list(zip(*grown, strict=True)) or [(), ()]
        dtypes = list(ARRAYS.values())[1:]
        arrays: list[Array] = [
            np.frombuffer(bytearray().join(own), dtype)
            for own, dtype in zip(parts, dtypes, strict=False)
        ]
        return cls(tables, sizes, *arrays)

    def __len__(self) -> int:
        return len(self.sizes)

    @functools.cached_property
    def splits(self) -> Array:
        """The positions of the nodes that are not leaves."""
        return np.flatnonzero(self.nodes["table"] >= 0)

    def leaf_values(self) -> Floats:
        """Each tree's in turn, by leaf number."""
        counts, leaves = self.sizes // 2 + 1, self.nodes[self.nodes["table"] < 0]
        values = np.empty(len(leaves))
        values[np.repeat(np.cumsum(counts) - counts, counts) + leaves["left"]] = leaves["value"]
        return values

    @functools.cached_property
    def ranked_leaves(self) -> tuple[Floats, Array, Array]:
        """The distinct `leaf_values` in order, each one's rank, and where each tree's begin."""
        values, ranks = np.unique(self.leaf_values(), return_inverse=True)
        counts = (self.sizes // 2 + 1).astype(np.int32)
        return values, ranks.astype(np.int32), counts.cumsum(dtype=np.int32) - counts

    @property
    def has_pairs(self) -> bool:
        return any(table.second is not None for table in self.tables)

    def features(self, side: int = 0) -> Array:
        """Each node's feature, or -1. For a pair, its first or with `side=-1` its second."""
        by_table = np.array([*(table.features[side] for table in self.tables), -1])
        return np.asarray(by_table[self.nodes["table"]])

    def tree_numbers(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def roots(self) -> Array:
        """The position of each node's root."""
        return np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)

    def listing_splits(self) -> Array:
        """The splits that list levels, in the order of their lists."""
        listing = np.flatnonzero(self.nodes["level_count"])
        order: Array = (
            np.argsort((self.roots() + self.nodes["left"])[listing]) if len(listing) else listing
        )
        return listing[order]

    def left_bins(self) -> dict[int, Array]:
        """The bins that each listing split sends left, missing values aside."""
        listing = self.listing_splits()
        ends = np.cumsum(self.nodes["level_count"][listing])
        return dict(zip(listing.tolist(), np.split(self.levels, ends), strict=False))

    def place_starts(self) -> Array:
        """Numbers every bin of every table in turn. A table of listed levels needs just one."""
        counts = (1 if table.lists_levels else bin_count(table.values) for table in self.tables)
        return np.cumsum([0, *counts], dtype=np.int64)

    def thresholds(self) -> Floats:
        """Numbers up to a node's threshold go left. NaN where a node is no split on a number."""
        parts: list[Any] = []
        for table in self.tables:
            if is_levels(table.values):
                parts.append(np.full(bin_count(table.values) if table.ranked else 1, np.nan))
            else:
                parts += [[np.nan], table.values, [np.inf]]
        places = self.place_starts()[self.nodes["table"]]
        places[self.splits] += self.nodes["last_left"][self.splits]
        thresholds: Floats = np.concatenate([*parts, [np.nan]])[places]
        return thresholds

    def share_counts(self) -> Array:
        return np.where(self.nodes["table"] < 0, self.nodes["last_left"], 0)

    def router(self) -> _core.Router:
        """For a matrix with a column for each table. It checks the trees."""
        counts = [bin_count(table.values) for table in self.tables]
        listed = [table.lists_levels for table in self.tables]
        return _core.Router(
            self.nodes, self.sizes, self.levels, self.classes, self.shares, counts, listed
        )

    def between(self, first: int, stop: int) -> "Trees":
        begin, end = (int(self.sizes[:tree].sum()) for tree in (first, stop))
        levels, shares = (
            slice(int(counts[:begin].sum()), int(counts[:end].sum()))
            for counts in (self.nodes["level_count"], self.share_counts())
        )
        return Trees(
            self.tables,
            self.sizes[first:stop],
            self.nodes[begin:end],
            self.levels[levels],
            self.classes[shares],
            self.shares[shares],
        )


def _merge_tables(parts: Sequence[Trees]) -> tuple[list[Table], dict[tuple[int, int], int]]:
    """The tables in use, cut down to the thresholds in use; and which each old table became."""
    uses = []
    for number, part in enumerate(parts):
        starts = part.place_starts()
        used = _core.used_places(part.nodes, starts)
        for old in np.unique(np.searchsorted(starts, np.flatnonzero(used), "right") - 1).tolist():
            table = part.tables[old]
            if not is_levels(table.values):
                table = table._replace(
                    values=table.values[used[starts[old] + 1 : starts[old + 1] - 1]]
                )
            uses.append((table, number, old))
    tables: list[Table] = []
    became, first = {}, 0
    for table, number, old in sorted(uses, key=lambda use: use[0].feature):
        first = first if tables and tables[-1].feature == table.feature else len(tables)
        for new in range(first, len(tables)):
            if tables[new].reading != table.reading:
                continue
            if is_levels(table.values):
                if tables[new] == table:
                    break
            elif len(union := np.union1d(tables[new].values, table.values)) <= _core.MAX_BINS - 2:
                tables[new] = table._replace(values=union)
                break
        else:
            new = len(tables)
            tables.append(table)
        became[number, old] = new
    return tables, became


def move_to_tables(trees: Trees, tables: Sequence[Table], became: dict[int, int]) -> None:
    """Points the nodes, in place, at tables that have all of their thresholds."""
    starts = trees.place_starts()
    numbers, bins = np.zeros(len(trees.tables), np.int32), np.zeros(starts[-1], np.uint16)
    for old, new in became.items():
        values, own = trees.tables[old].values, bins[starts[old] : starts[old + 1]]
        numbers[old] = new
        if is_levels(values):
            own[:] = np.arange(len(own))
        else:
            own[1:] = np.searchsorted(tables[new].values, np.append(values, np.inf)) + 1
    _core.move_splits(trees.nodes, starts, numbers, bins)


def join_trees(*parts: Trees, reusing: bool = False) -> Trees:
    """One after another, with just the tables that they use. `reusing` spoils a lone part."""
    tables, became = _merge_tables(parts)
    arrays = {name: [getattr(part, name) for part in parts] for name in ARRAYS}
    joined = Trees(
        tables, **{name: own[0] if reusing else np.concatenate(own) for name, own in arrays.items()}
    )
    done = 0
    for number, part in enumerate(parts):
        own = replace(part, nodes=joined.nodes[done : done + len(part.nodes)])
        move_to_tables(
            own, tables, {old: new for (whose, old), new in became.items() if whose == number}
        )
        done += len(part.nodes)
    return joined
