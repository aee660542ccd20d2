"""Lays out LightGBM's trees as our nodes, and checks every index in them.

Both libraries number splits in order of growth, so its split n makes our nodes 2n + 1 and 2n + 2.
"""

from dataclasses import dataclass

import numpy as np

from boostcore._exchange.lightgbm_text import IS_CATEGORICAL, MISSING_TYPE, ModelText
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.checks import expect
from boostcore._model.trees import NODE
from boostcore._types import Array, Floats, Mask

# LightGBM keeps gains as float32, which large targets overflow.
LARGEST_GAIN = float(np.finfo(np.float32).max)
# A field of our nodes: LightGBM's lists for splits and for leaves, and their type.
STATISTICS = {
    "value": ("internal_value", "leaf_value", float),
    "hessian": ("internal_weight", "leaf_weight", float),
    "rows": ("internal_count", "leaf_count", int),
}


@dataclass(frozen=True)
class Splits:
    """Those of all trees, in order of growth."""

    positions: Array  # among the nodes
    features: Array
    thresholds: Floats
    decisions: Array
    left_codes: dict[int, Array]  # by split, for the categorical ones

    @property
    def is_categorical(self) -> Mask:
        return np.asarray(self.decisions & IS_CATEGORICAL, bool)


def _starts(counts: Array) -> Array:
    return np.asarray(np.cumsum(counts) - counts)


def _expect_of_trees(holds: Mask | np.bool_, trees: Array, problem: str) -> None:
    if not holds.all():
        raise ValueError(f"tree {trees[np.argmin(holds)]} {problem}")


def _leaf_numbers(sizes: Array, parents: Array, lefts: Array, numbers: Array) -> Array:
    """A right child has its split's number plus one, and a left child has its parent's."""
    own, source = np.zeros(sizes.sum(), int), np.arange(sizes.sum())
    own[lefts + 1], source[lefts] = numbers + 1, parents
    while not np.array_equal(further := source[source], source):
        source = further
    return np.asarray(own[source])


def _set_bits(words: Array) -> Array:
    filled = np.flatnonzero(words)
    word, bit = np.nonzero(words[filled, None] >> np.arange(32) & 1)
    return np.asarray(filled[word] * 32 + bit)


def _left_codes(text: ModelText, splits: Array, trees: Array, sets: Floats) -> dict[int, Array]:
    """`sets` says which of its tree's bit sets each of these splits uses."""
    counts = text.one_each("num_cat", optional=True)
    expect(((counts >= 0) & (counts < 1 << 31)).all(), "a tree's num_cat is negative or huge")
    bound_counts = counts + (counts > 0)
    bounds, first_bounds = text.numbers("cat_boundaries", int, bound_counts), _starts(bound_counts)
    word_counts = np.zeros_like(counts)
    word_counts[counts > 0] = bounds[(first_bounds + counts)[counts > 0]]
    words = text.numbers("cat_threshold", int, word_counts)
    expect(((words >= 0) & (words < 1 << 32)).all(), "a tree's cat_threshold is not 32 bits")
    _expect_of_trees((sets >= 0) & (sets < counts[trees]), trees, "names a category set it lacks")
    places = first_bounds[trees] + sets.astype(int)
    begins, ends = bounds[places], bounds[places + 1]
    is_within = (begins >= 0) & (begins <= ends) & (ends <= word_counts[trees])
    _expect_of_trees(is_within, trees, "has cat_boundaries out of range")
    # Were sets shared, a small file could list codes without limit.
    expect((ends - begins).sum() <= len(words), "category sets overlap")
    firsts = _starts(word_counts)[trees]
    return {
        split: _set_bits(words[begin:end])
        for split, begin, end in zip(splits.tolist(), firsts + begins, firsts + ends, strict=True)
    }


def read_nodes(text: ModelText, feature_count: int) -> tuple[Array, Array, Splits]:
    """Each tree's size, the nodes without their tests, and the tests as LightGBM has them."""
    if text.one_each("is_linear", optional=True).any():
        raise Unsupported("it has linear trees, and boostcore's leaves hold constants")
    leaf_counts = text.one_each("num_leaves")
    _expect_of_trees(leaf_counts > 0, np.arange(len(leaf_counts)), "has no leaves")
    counts, sizes = leaf_counts - 1, 2 * leaf_counts - 1
    # These come first, since they show that the counts are no larger than the file.
    children = np.stack([text.numbers(key, int, counts) for key in ("left_child", "right_child")])
    trees = np.repeat(np.arange(len(counts)), counts)
    first_splits, first_leaves = _starts(counts)[trees], _starts(leaf_counts)[trees]
    numbers = np.arange(len(trees)) - first_splits
    is_within = (children >= -leaf_counts[trees]) & (children < counts[trees])
    _expect_of_trees(is_within.all(axis=0), trees, "has a child out of range")
    is_later = (children < 0) | (children > numbers)
    _expect_of_trees(is_later.all(axis=0), trees, "has a cycle, or a child before its parent")

    # Items are all the splits, then all the leaves.
    items = np.where(children < 0, len(trees) + first_leaves + ~children, first_splits + children)
    is_single = np.bincount(items.ravel())[items] == 1
    _expect_of_trees(is_single.all(axis=0), trees, "has a node with two parents")
    roots = _starts(sizes)
    lefts = roots[trees] + 2 * numbers + 1
    positions = np.concatenate([roots[trees], np.repeat(roots, leaf_counts)])
    positions[items] = lefts, lefts + 1
    at_splits, at_leaves = positions[: len(trees)], positions[len(trees) :]

    nodes = np.zeros(len(positions), NODE)
    nodes["table"], nodes["left"] = -1, _leaf_numbers(sizes, at_splits, lefts, numbers)
    nodes["left"][at_splits] = 2 * numbers + 1
    for field, (of_splits, of_leaves, dtype) in STATISTICS.items():
        nodes[field][at_splits] = text.numbers(of_splits, dtype, counts, optional=True)
        nodes[field][at_leaves] = text.numbers(
            of_leaves, dtype, leaf_counts, optional=field != "value"
        )
    expect((nodes["rows"] >= 0).all(), "a node's count is negative")
    gains = text.numbers("split_gain", float, counts, optional=True)
    nodes["gain"][at_splits] = np.nan_to_num(gains).clip(-LARGEST_GAIN, LARGEST_GAIN)

    features = text.numbers("split_feature", int, counts)
    _expect_of_trees((features >= 0) & (features < feature_count), trees, "splits no feature")
    thresholds = text.numbers("threshold", float, counts)
    _expect_of_trees(~np.isnan(thresholds), trees, "has a threshold that is not a number")
    decisions = text.numbers("decision_type", int, counts)
    is_known = (decisions >= 0) & (decisions < MISSING_TYPE)
    _expect_of_trees(is_known, trees, "has an unknown decision_type")
    listing = np.flatnonzero(decisions & IS_CATEGORICAL)
    left_codes = _left_codes(text, listing, trees[listing], thresholds[listing])
    return sizes, nodes, Splits(at_splits, features, thresholds, decisions, left_codes)
