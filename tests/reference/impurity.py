"""What the best split of some rows gains, by trying every one. Tables are as in tree.py."""

import numpy as np

from tests.reference.tree import candidate_splits


def impurity(kind, targets, weights):
    """`weights` has a row for each set of rows, with zeros for those outside it."""
    totals = np.maximum(weights.sum(axis=1), 1e-300)
    if kind == "variance":
        return weights @ targets**2 - (weights @ targets) ** 2 / totals
    by_class = weights @ (targets[:, None] == np.unique(targets))
    return totals - (
        by_class.max(axis=1) if kind == "error" else (by_class**2).sum(axis=1) / totals
    )


def gains(kind, lefts, targets, weights):
    children = impurity(kind, targets, lefts * weights) + impurity(kind, targets, ~lefts * weights)
    return impurity(kind, targets, weights[None]) - children


def best_gain(kind, columns, targets, weights, min_rows=1):
    """-1 if no split is allowed."""
    lefts = np.concatenate([candidate_splits(column) for column in columns])
    lefts = lefts[np.minimum(lefts.sum(axis=1), (~lefts).sum(axis=1)) >= min_rows]
    return gains(kind, lefts, targets, weights).max(initial=-1)
