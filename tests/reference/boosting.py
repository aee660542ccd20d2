"""Gradient boosting on the reference tree learner."""

import numpy as np

from tests.reference import losses
from tests.reference.tree import Settings, grow


def boost(
    table, targets, weights=None, *, objective, n_estimators, learning_rate, grow=grow, **settings
):
    """The rows' raw scores, shaped as a model gives them, and every split's gain."""
    weights = np.ones(len(targets)) if weights is None else weights / weights.mean()
    scores = np.tile(losses.starting_scores(objective, targets, weights)[:, None], len(targets))
    all_gains = []
    for _ in range(n_estimators):
        gradients, hessians = losses.derivatives(objective, scores, targets)
        for output, own in enumerate(zip(gradients * weights, hessians * weights, strict=True)):
            values, gains = grow(table, *own, Settings(**settings))
            scores[output] += learning_rate * values
            all_gains += gains
    return np.squeeze(scores.T), all_gains
