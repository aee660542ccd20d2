"""A learner of symmetric trees, which tries each test on every leaf of a level."""

from dataclasses import replace

import numpy as np

from tests.reference.tree import candidate_splits

CATEGORY_SMOOTHING = CATEGORY_LAMBDA = LEVEL_ROWS = 10


def ranked_sets(column, leaves, terms, settings):
    """Candidates x rows, for a category with too many levels to try every set."""
    residuals = np.zeros_like(terms)
    for rows in leaves:
        residuals[rows] = terms[rows]
        residuals[rows, 0] += terms[rows, 1] * settings.step(*terms[rows, :2].sum(axis=0))
    members = np.array([column == level for level in set(column)])
    gradients, hessians, counts = (members @ residuals).T
    order = np.argsort(gradients / (hessians + CATEGORY_SMOOTHING))
    ranked = members[order[counts[order] >= min(LEVEL_ROWS, settings.min_child_samples)]]
    ends = [end[: (len(ranked) + 1) // 2] for end in (ranked, ranked[::-1])]
    return np.vstack([end.cumsum(axis=0) > 0 for end in ends])


def leaf_gains(lefts, terms, settings, children_settings):
    """Each candidate's gain on one leaf; NaN where a side is too small."""
    sides = np.array([lefts @ terms, ~lefts @ terms])
    least = [settings.min_child_weight, settings.min_child_samples]
    allowed = (sides[..., 1:] >= least).all(axis=(0, 2))
    sides[:, ~allowed] = np.nan
    scores = children_settings.score(sides[..., 0], sides[..., 1]).sum(axis=0)
    return scores - settings.score(*terms.sum(axis=0)[:2])


def best_test(table, leaves, terms, settings):
    """Which rows go left, and which leaves split."""
    highest, best = 0, (None, np.zeros(len(leaves), bool))
    for column in table.values():
        if column.dtype == object and len(set(column)) > 4:
            lefts = ranked_sets(column, leaves, terms, settings)
            own = replace(settings, reg_lambda=settings.reg_lambda + CATEGORY_LAMBDA)
        else:
            lefts, own = candidate_splits(column), settings
        gains = np.array([leaf_gains(lefts[:, at], terms[at], settings, own) for at in leaves])
        totals = np.nansum(gains - settings.min_split_gain, axis=0)
        if totals.max(initial=0) > highest:
            highest, top = totals.max(), totals.argmax()
            best = lefts[top], ~np.isnan(gains[:, top])
    return best


def grow_symmetric(table, gradients, hessians, settings):
    """Each row's leaf value, and the gain of each split."""
    terms = np.column_stack([gradients, hessians, np.ones(len(gradients))])
    level, finished, gains = [np.arange(len(terms))], [], []
    most_leaves = settings.num_leaves or len(terms)
    for _ in range(settings.max_depth or int(np.log2(most_leaves))):
        left, taken = best_test(table, level, terms, settings)
        if not taken.any() or len(finished) + len(level) + taken.sum() > most_leaves:
            break
        parents, level = level, []
        for rows, splits in zip(parents, taken, strict=True):
            if splits:
                gains += list(leaf_gains(left[None, rows], terms[rows], settings, settings))
                level += [rows[left[rows]], rows[~left[rows]]]
            else:
                finished.append(rows)
    values = np.empty(len(terms))
    for rows in finished + level:
        values[rows] = settings.step(*terms[rows, :2].sum(axis=0))
    return values, gains
