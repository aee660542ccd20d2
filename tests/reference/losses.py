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


def values(objective, scores, targets, parameter=None):
    """Each row's loss, up to terms that the scores do not change."""
    errors = targets - scores[0]
    if objective == "squared_error":
        return errors**2 / 2
    if objective == "quantile":
        return np.maximum(parameter * errors, (parameter - 1) * errors)
    if objective == "huber":
        return np.where(
            abs(errors) < parameter, errors**2 / 2, parameter * (abs(errors) - parameter / 2)
        )
    if objective == "binary":
        return np.logaddexp(0, scores[0]) - targets * scores[0]
    if objective == "multiclass":
        return np.logaddexp.reduce(scores) - scores[targets.astype(int), np.arange(len(targets))]

    def integral(exponent):
        return np.exp(exponent * scores[0]) / exponent if exponent else scores[0]

    return integral(2 - parameter) - targets * integral(1 - parameter)


def ranked_pairs(scores, gains, cut):
    """LambdaRank's gradients, hessians and total pull, for rows in ranked order."""
    scores, ranks = scores.astype(float), np.arange(len(scores))
    discounts, ahead = 1 / np.log2(ranks + 2), scores[:, None] - scores
    stakes = np.maximum(gains[:, None] - gains, 0) * np.abs(discounts[:, None] - discounts)
    stakes *= np.minimum(ranks[:, None], ranks) < cut
    stakes /= 0.01 + np.abs(ahead) if np.ptp(scores) else 1
    wrong, right = np.exp(-np.logaddexp(0, ahead)), np.exp(-np.logaddexp(0, -ahead))
    pulls, curvatures = stakes * wrong, stakes * wrong * right
    return pulls.sum(0) - pulls.sum(1), curvatures.sum(0) + curvatures.sum(1), 2 * pulls.sum()


def derivatives(objective, scores, targets, parameter=None):
    """Gradients and hessians, before weights."""
    if objective == "quantile":
        return (scores > targets) * (1 - parameter) - (scores < targets) * parameter, np.ones_like(
            scores
        )
    if objective == "huber":
        return np.clip(scores - targets, -parameter, parameter), np.ones_like(scores)
    if objective == "tweedie":
        mean, seen = np.exp((2 - parameter) * scores), targets * np.exp((1 - parameter) * scores)
        return mean - seen, (2 - parameter) * mean + (parameter - 1) * seen
    if objective == "squared_error":
        return scores - targets, np.ones_like(scores)
    chances, classes = probabilities(scores), len(scores)
    if objective == "binary":
        return chances - targets, chances * probabilities(-scores)
    is_own_class = targets == np.arange(classes)[:, None]
    return chances - is_own_class, chances * (1 - chances) * classes / (classes - 1)
