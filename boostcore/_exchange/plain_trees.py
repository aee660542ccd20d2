"""A model as other formats want it: trees that each feed one output, and a link."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boostcore._loss.links import Link
from boostcore._loss.regression import Tweedie
from boostcore._model.model import Model
from boostcore._model.trees import NODE
from boostcore._types import Array, Floats


@dataclass(frozen=True)
class PlainTree:
    output: int
    splits: Array  # nodes, in order of growth
    leaves: Array  # nodes, by leaf number
    children: Array  # 2 x splits: a split's number, or ~n for leaf n
    thresholds: Floats
    left_bins: dict[int, Array]  # by split, for those that list levels


def link_of(model: Model) -> Link:
    """Quantiles are also sorted, which a Link cannot say."""
    if model.link:
        return model.link
    if model.classes is None or model.estimator == "Forest":
        return Link("exp" if isinstance(model.loss, Tweedie) else "identity")
    function = "sigmoid" if model.loss.outputs == 1 else "softmax"
    return Link(function, 2.0 if model.estimator == "AdaBoost" else 1.0)


def sorts_outputs(model: Model) -> bool:
    return np.size(model.params.get("quantiles") or ()) > 1


def _values_by_output(model: Model, nodes: Array, tree: int, shares: slice) -> dict[int, Floats]:
    if not len(model.trees.shares):
        return {tree % model.combination.trees_per_round: nodes["value"]}
    values = np.zeros((model.loss.outputs, len(nodes)))
    owners = np.repeat(np.arange(len(nodes)), nodes["last_left"] * (nodes["table"] < 0))
    np.add.at(values, (model.trees.classes[shares], owners), model.trees.shares[shares])
    return dict(enumerate(values))


def _constants(model: Model) -> Iterator[PlainTree]:
    for output, score in enumerate(model.starting_scores):
        leaves = np.zeros(1, NODE)
        leaves["value"] = score
        yield PlainTree(output, leaves[:0], leaves, np.empty((2, 0), int), np.empty(0), {})


def plain_trees(model: Model) -> Iterator[PlainTree]:
    """Their leaves add up to the raw score, unless that is a median.

    The first round takes in the starting scores. A tree that serves several classes is repeated.
    """
    trees, combination = model.trees, model.combination
    if not len(trees):
        yield from _constants(model)
    divisor, thresholds = combination.divisor(model.rounds), trees.thresholds()
    left_bins = trees.left_bins()
    share_starts = np.append(0, trees.share_counts().cumsum(dtype=int))
    for tree, (size, end) in enumerate(zip(trees.sizes, trees.sizes.cumsum(), strict=True)):
        root = end - size
        nodes = trees.nodes[root:end]
        is_leaf = nodes["table"] < 0
        splits, leaves = (
            own[np.argsort(nodes["left"][own])] for own in map(np.flatnonzero, (~is_leaf, is_leaf))
        )
        children = np.where(is_leaf, ~nodes["left"], nodes["left"] // 2)[1:].reshape(-1, 2).T
        listing = np.flatnonzero(nodes["level_count"][splits]).tolist()
        lists = {split: left_bins[root + splits[split]] for split in listing}
        shares = slice(share_starts[root], share_starts[end])
        for output, values in _values_by_output(model, nodes, tree, shares).items():
            start = model.starting_scores[output] if tree < combination.trees_per_round else 0
            own = nodes.copy()
            own["value"] = (start + values) / divisor
            yield PlainTree(
                output, own[splits], own[leaves], children, thresholds[root + splits], lists
            )
