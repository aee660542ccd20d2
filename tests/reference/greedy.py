"""A Regularized Greedy Forest that tries every step, for a loss with one output.

A leaf is a mask of its rows. Tables are as in `tree`.
"""

import numpy as np

from tests.reference import losses
from tests.reference.tree import candidate_splits


class Objective:
    """The weighted loss, plus half of `penalty` times the squares of the leaves' values."""

    def __init__(self, name, targets, weights, penalty):
        self.name, self.targets, self.weights, self.penalty = name, targets, weights, penalty
        self.start = losses.starting_scores(name, targets, weights)[0]

    def derivatives(self, scores):
        if self.name == "squared_error":
            return self.weights * (scores - self.targets), self.weights
        chances = losses.probabilities(scores[None])[0]
        return self.weights * (chances - self.targets), self.weights * chances * (1 - chances)

    def best_scores(self, leaves):
        """By Newton's method, whose first step is ridge regression for squared error."""
        members, values = np.array(leaves, float), np.zeros(len(leaves))
        for _ in range(20):
            gradients, hessians = self.derivatives(self.start + values @ members)
            curvature = members * hessians @ members.T + self.penalty * np.eye(len(values))
            values -= np.linalg.solve(curvature, members @ gradients + self.penalty * values)
        return self.start + values @ members


def _best_split(table, rows, value, gradients, hessians, penalty, min_rows):
    """The fall in the penalised loss, and both children's rows and values."""
    own = np.vstack([candidate_splits(column[rows]) for column in table.values()])
    sides = np.zeros((2, len(own), len(rows)), bool)
    sides[:, :, rows] = own, ~own
    slopes, curvatures = sides @ gradients, sides @ hessians
    steps = -(slopes + penalty * value) / (curvatures + penalty)
    after = slopes * steps + curvatures * steps**2 / 2 + penalty * (value + steps) ** 2 / 2
    falls = penalty * value**2 / 2 - after.sum(axis=0)
    falls[sides.sum(axis=2).min(axis=0) < min_rows] = -np.inf
    best = falls.argmax()
    return falls[best], list(zip(sides[:, best], value + steps[:, best], strict=True))


def _grow_tree(table, objective, scores, spare_leaves, min_rows):
    """Its leaves, and the scores with it. Its own splits see the loss as expanded at its root."""

    def search(rows, value, derivatives):
        return _best_split(table, rows, value, *derivatives, objective.penalty, min_rows)

    everything = np.ones(len(scores), bool)
    gradients, hessians = objective.derivatives(scores)
    _, leaves = search(everything, 0, (gradients, hessians))
    while True:
        added = sum(rows * value for rows, value in leaves)
        splits = [search(*leaf, (gradients + hessians * added, hessians)) for leaf in leaves]
        best = np.argmax([fall for fall, _ in splits])
        new_tree, _ = search(everything, 0, objective.derivatives(scores + added))
        room = spare_leaves - len(leaves)
        if not room or splits[best][0] <= 0 or (room >= 2 and new_tree > splits[best][0]):
            return [rows for rows, _ in leaves], scores + added
        leaves[best : best + 1] = splits[best][1]


def grow(table, objective, max_leaves, leaves_per_round, min_rows):
    """Each tree's number of leaves, and the training rows' scores."""
    scores, leaves, sizes = np.full(len(objective.targets), objective.start), [], []
    while max_leaves - len(leaves) >= 2:
        round_end = min(len(leaves) + leaves_per_round, max_leaves - 1)
        while len(leaves) < round_end:
            tree, scores = _grow_tree(table, objective, scores, max_leaves - len(leaves), min_rows)
            leaves += tree
            sizes.append(len(tree))
        scores = objective.best_scores(leaves)
    return sizes, scores
