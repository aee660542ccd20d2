"""Losses. Scores are outputs x rows, and classes are numbered from 0."""

import numpy as np


def probabilities(scores):
    if len(scores) == 1:
        return np.exp(-np.logaddexp(0, -scores))
    return np.exp(scores - np.logaddexp.reduce(scores, axis=0))


def starting_scores(objective, targets, weights):
    if objective == "squared_error":
        return np.array([np.average(targets, weights=weights)])
    logarithms = np.log(np.bincount(targets.astype(int), weights) / weights.sum())
    return np.diff(logarithms) if objective == "binary" else logarithms


def derivatives(objective, scores, targets):
    """Gradients and hessians, before weights."""
    if objective == "squared_error":
        return scores - targets, np.ones_like(scores)
    chances, classes = probabilities(scores), len(scores)
    if objective == "binary":
        return chances - targets, chances * probabilities(-scores)
    is_own_class = targets == np.arange(classes)[:, None]
    return chances - is_own_class, chances * (1 - chances) * classes / (classes - 1)
