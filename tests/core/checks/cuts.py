"""Scoring cuts straight from a leaf's rows."""

import numpy as np
import pytest

from tests.core.kernels import constants, record
from tests.reference import impurity


def check_score_cuts(kernels, rng, count):
    lanes, classes, least_rows = constants.BC_CUT_LANES, rng.choice([0, 5]), rng.choice([1, 3])
    bins = kernels.place(rng.integers(rng.choice([4, 65536]), size=(count, lanes)), np.uint16)
    cuts, weights = bins[: rng.integers(1, 20)], kernels.place(rng.uniform(0.5, 2, count))
    targets = kernels.place(rng.integers(5, size=count), np.uint16)
    pairs = kernels.place(
        np.c_[weights * (targets - np.average(targets, weights=weights)), weights]
    )
    totals, by_class = kernels.place(np.bincount(targets, weights, 6)), kernels.zeros((5, lanes))
    rows = {
        "count": count,
        "pairs": pairs,
        "weights": weights,
        "slots": targets,
        "class_weights": totals,
    }
    limits = {"weight": weights.sum(), "least_weight": 0.1, "least_rows": least_rows}
    leaf, found = (
        record("bc_leaf_view", class_count=classes, **rows, **limits),
        kernels.zeros((2, lanes)),
    )
    kernels.score_cuts(leaf, bins, cuts, len(cuts), by_class, found[0], found[1])
    assert not by_class.any()
    for lane, (score, cut) in enumerate(found.T):
        lefts = bins[:, lane] <= cuts[:, lane, None]
        scores = (
            impurity.gains("gini" if classes else "variance", lefts, targets * 1.0, weights)
            / weights.sum()
        )
        scores[np.minimum(lefts.sum(1), (~lefts).sum(1)) < least_rows] = -1
        assert score == pytest.approx(scores.max(), rel=2**-27, abs=1e-12)
        assert score < 0 or scores[cuts[:, lane] == cut][0] == pytest.approx(
            score, rel=2**-27, abs=1e-12
        )
