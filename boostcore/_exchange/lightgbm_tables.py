"""Turns the tests of LightGBM's splits into tables and bins."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data.buffers import to_arrow
from boostcore._data.readings import NEAR_ZERO, Reading
from boostcore._exchange.lightgbm_nodes import Splits
from boostcore._exchange.lightgbm_text import MISSING_LEFT, MISSING_TYPE, ZERO_IS_MISSING
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.trees import Table, Trees
from boostcore._types import Array, Floats

MOST_THRESHOLDS, MOST_LEVELS = _core.MAX_BINS - 2, _core.MAX_BINS - 1


def _clear_of_zero(thresholds: Floats) -> Floats:
    """Thresholds that send every number near zero where 0 goes, as LightGBM does."""
    beside = np.where(thresholds < 0, np.nextafter(-NEAR_ZERO, -1), NEAR_ZERO)
    return np.where(np.abs(thresholds) <= NEAR_ZERO, beside, thresholds)


class _Builder:
    """Its methods take the numbers of some splits on one feature."""

    def __init__(self, nodes: Array, splits: Splits) -> None:
        self.tables: list[Table] = []
        self.left_bins: dict[int, Array] = {}
        self._nodes, self._splits = nodes, splits
        self._thresholds = _clear_of_zero(splits.thresholds)
        missing_types = splits.decisions & MISSING_TYPE
        zero_left = self._thresholds >= 0
        # With no missing type, NaN is read as 0.
        missing_left = np.where(missing_types, splits.decisions & MISSING_LEFT > 0, zero_left)
        nodes["missing_left"][splits.positions] = missing_left & ~splits.is_categorical
        self._zero_is_missing = missing_types == ZERO_IS_MISSING
        self._zero_strays = self._zero_is_missing & (missing_left != zero_left)

    def _add(self, table: Table, own: Array, last_left: Array | int = 0) -> None:
        if len(own):
            if len(table.values) > MOST_LEVELS:
                raise Unsupported(f"a category needs over {MOST_LEVELS:,} levels")
            self._nodes["table"][self._splits.positions[own]] = len(self.tables)
            self._nodes["last_left"][self._splits.positions[own]] = last_left
            self.tables.append(table)

    def add_comparisons(self, feature: int, own: Array, levels: pa.Array | None) -> None:
        # Zeros need no special reading if they go the missing way in any case.
        is_special = self._zero_is_missing[own] & self._zero_strays[own].any()
        plain, special = own[~is_special], own[is_special]
        if levels is None:
            self._add_thresholds(feature, plain, "plain")
            self._add_thresholds(feature, special, "zero is missing")
        else:
            self._add_ranks(feature, plain, levels, first_code=0)
            self._add_ranks(feature, special, levels, first_code=1)

    def _add_thresholds(self, feature: int, own: Array, reading: Reading) -> None:
        distinct, ranks = np.unique(self._thresholds[own], return_inverse=True)
        for first in range(0, len(distinct), MOST_THRESHOLDS):
            values = distinct[first : first + MOST_THRESHOLDS]
            inside = (ranks >= first) & (ranks < first + MOST_THRESHOLDS)
            table = Table(feature, values[values < np.inf], reading=reading)
            self._add(table, own[inside], ranks[inside] - first + 1)

    def _add_ranks(self, feature: int, own: Array, levels: pa.Array, first_code: int) -> None:
        """For an ordered category, whose codes LightGBM compares as numbers."""
        codes = np.arange(first_code, len(levels))
        counts = np.searchsorted(codes, self._thresholds[own], "right")
        levels = levels[first_code:]
        self._add(Table(feature, levels, ranked=True), own[counts > 0], counts[counts > 0])
        self._add(Table(feature, levels), own[counts == 0])

    def add_sets(self, feature: int, own: Array, levels: pa.Array | None) -> None:
        lists = [self._splits.left_codes[split] for split in own.tolist()]
        if levels is not None:
            lists = [codes[codes < len(levels)] for codes in lists]
        # A level in no list goes right, as missing ones do, so a table can do without it.
        if levels is None or len(levels) > MOST_LEVELS:
            known = np.unique(np.concatenate([np.empty(0, np.int64), *lists]))
        else:
            known = np.arange(len(levels))
        if levels is None:
            self._add(Table(feature, to_arrow(known), reading="truncated"), own)
        else:
            self._add(Table(feature, levels.take(to_arrow(known))), own)
        for split, codes in zip(own.tolist(), lists, strict=True):
            self.left_bins[split] = np.searchsorted(known, codes) + 1
            self._nodes["level_count"][self._splits.positions[split]] = len(codes)


def make_trees(sizes: Array, nodes: Array, splits: Splits, levels: Mapping[int, pa.Array]) -> Trees:
    """Completes the nodes in place. `levels` has those of the features that came from pandas."""
    builder, is_categorical = _Builder(nodes, splits), splits.is_categorical
    order = np.argsort(splits.features, kind="stable")
    features, firsts = np.unique(splits.features[order], return_index=True)
    for feature, own in zip(features.tolist(), np.split(order, firsts[1:]), strict=False):
        sets, comparisons = own[is_categorical[own]], own[~is_categorical[own]]
        if len(sets) and len(comparisons) and feature not in levels:
            raise Unsupported(f"feature {feature} is split both as a number and as a category")
        builder.add_comparisons(feature, comparisons, levels.get(feature))
        builder.add_sets(feature, sets, levels.get(feature))
    lists = [builder.left_bins[split] for split in sorted(builder.left_bins)]
    return Trees(builder.tables, sizes, nodes, np.concatenate([[], *lists]).astype(np.uint16))
