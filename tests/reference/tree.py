"""A tree learner that tries every split of every leaf.

A table is a dict of columns: floats with NaN for missing, or objects with None for a category.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Settings:
    num_leaves: int | None = 31
    max_depth: int | None = None
    grow_policy: str = "leafwise"
    min_child_samples: int = 20
    min_child_weight: float = 1e-3
    min_split_gain: float = 0.0
    reg_lambda: float = 1.0
    reg_alpha: float = 0.0
    max_delta_step: float | None = None

    def step(self, gradient, hessian):
        shrunk = np.sign(gradient) * np.maximum(np.abs(gradient) - self.reg_alpha, 0)
        bound = self.max_delta_step or np.inf
        return np.clip(-shrunk / (hessian + self.reg_lambda), -bound, bound)

    def score(self, gradient, hessian):
        """Twice what the step takes off the penalised loss."""
        step = self.step(gradient, hessian)
        penalty = self.reg_lambda * step**2 / 2 + self.reg_alpha * np.abs(step)
        return -2 * (gradient * step + hessian * step**2 / 2 + penalty)


def candidate_splits(column):
    """Candidates x rows: whether the row goes left."""
    if column.dtype == object:
        levels = sorted(set(column), key=str)
        members = {level: column == level for level in levels}
        subsets = (
            part for size in range(1, len(levels)) for part in combinations(levels[1:], size)
        )
        lefts = [np.any([members[level] for level in part], axis=0) for part in subsets]
        return np.array(lefts, bool).reshape(-1, len(column))
    missing = np.isnan(column)
    below = column <= np.unique(column[~missing])[:, None]
    return np.vstack([below, below | missing]) if missing.any() else below


@dataclass(eq=False)
class Leaf:
    rows: np.ndarray
    depth: int
    gain: float = -np.inf
    goes_left: np.ndarray | None = None


def _searched(leaf, table, gradients, hessians, settings):
    if leaf.depth == settings.max_depth:
        return leaf
    lefts = np.vstack([candidate_splits(column[leaf.rows]) for column in table.values()])
    terms = np.column_stack([gradients[leaf.rows], hessians[leaf.rows], np.ones(len(leaf.rows))])
    sides = np.array([lefts @ terms, ~lefts @ terms])
    smallest = sides.min(axis=0)
    allowed = (smallest[:, 1] >= settings.min_child_weight) & (
        smallest[:, 2] >= settings.min_child_samples
    )
    if allowed.any():
        gains = settings.score(sides[:, allowed, 0], sides[:, allowed, 1]).sum(axis=0)
        leaf.gain = gains.max() - settings.score(*terms.sum(axis=0)[:2])
        leaf.goes_left = lefts[allowed][gains.argmax()]
    return leaf


def grow(table, gradients, hessians, settings):
    """Each row's leaf value, and the gain of each split in order of growth."""

    def new_leaf(rows, depth):
        return _searched(Leaf(rows, depth), table, gradients, hessians, settings)

    def urgency(leaf):
        return -leaf.depth * (settings.grow_policy == "depthwise"), leaf.gain

    leaves, gains = [new_leaf(np.arange(len(gradients)), 0)], []
    while len(leaves) != settings.num_leaves:
        ready = [leaf for leaf in leaves if leaf.gain > settings.min_split_gain]
        if not ready:
            break
        parent = max(ready, key=urgency)
        leaves.remove(parent)
        gains.append(parent.gain)
        for side in (parent.goes_left, ~parent.goes_left):
            leaves.append(new_leaf(parent.rows[side], parent.depth + 1))
    values = np.empty(len(gradients))
    for leaf in leaves:
        values[leaf.rows] = settings.step(gradients[leaf.rows].sum(), hessians[leaf.rows].sum())
    return values, gains
