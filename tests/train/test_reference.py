"""The core grows the trees that the plain NumPy learner does."""

import numpy as np
import pyarrow as pa
import pytest

from tests.reference.boosting import boost
from tests.tables import category, fit, splits, target_from

ROWS = 500
COMMON = {
    "n_estimators": 3,
    "learning_rate": 0.4,
    "num_leaves": 7,
    "min_child_samples": 20,
    "max_delta_step": None,
}


def small_table(objective, gaps=False, levels=0):
    """With few enough values that each gets a bin, so both learners have the same candidates."""
    rng = np.random.default_rng(1)
    table = {name: rng.standard_normal(ROWS).round(1) for name in "abc"}
    signal = table["a"] + table["b"] * table["c"] + rng.standard_normal(ROWS)
    if gaps:
        table["a"][table["a"] > 1] = np.nan
        table["b"][rng.random(ROWS) < 0.2] = np.nan
        table["c"][signal < -2] = np.nan
    if levels:
        table["kind"], effect = category(rng, ROWS, levels)
        signal += 2 * effect
        if gaps:
            table["kind"][table["kind"] == "level 1"] = None
    return table, target_from(signal, objective)


def assert_agreement(table, target, weights, settings, **ours_only):
    model = fit(pa.table(table), target, weight=weights, **settings, **ours_only)
    scores, gains = boost(table, target, weights, **settings)
    np.testing.assert_allclose(model.predict_raw(pa.table(table)), scores, atol=1e-5)
    grown = sorted(splits(model), key=lambda node: (node["tree"], node["left"]))
    np.testing.assert_allclose([node["gain"] for node in grown], gains, rtol=1e-4, atol=1e-5)
    return scores


@pytest.fixture
def weights():
    """Unequal weights keep two splits of classes from gaining exactly the same."""
    return np.random.default_rng(2).uniform(1, 9, ROWS)


def test_unweighted(objective):
    assert_agreement(*small_table(objective), None, COMMON | {"objective": objective})


@pytest.mark.parametrize(
    "change",
    [
        {"reg_lambda": 0.0},
        {"reg_lambda": 40.0},
        {"reg_alpha": 4.0},
        {"max_delta_step": 0.6},
        {"max_delta_step": 0.8, "reg_alpha": 2.0, "reg_lambda": 5.0},
        {"min_child_samples": 3},
        {"min_child_samples": 90},
        {"min_child_weight": 45.0},
        {"min_split_gain": 9.0, "num_leaves": None},
        {"num_leaves": 2},
        {"num_leaves": 12},
        {"max_depth": 2},
        {"grow_policy": "depthwise"},
        {"grow_policy": "depthwise", "num_leaves": None, "max_depth": 3},
    ],
    ids=str,
)
def test_each_setting(objective, weights, change):
    table, target = small_table(objective)
    plain = COMMON | {"objective": objective}
    scores = assert_agreement(table, target, weights, plain | change)
    assert not np.allclose(scores, boost(table, target, weights, **plain)[0])


@pytest.mark.parametrize(("gaps", "levels"), [(True, 0), (False, 4), (True, 4)])
def test_missing_values_and_small_categories(objective, weights, gaps, levels):
    table, target = small_table(objective, gaps, levels)
    assert_agreement(table, target, weights, COMMON | {"objective": objective})


@pytest.mark.parametrize("gaps", [False, True])
def test_unsmoothed_category_finds_the_best_of_all_subsets(objective, weights, gaps):
    table, target = small_table(objective, gaps, levels=8)
    settings = COMMON | {"objective": objective, "min_child_samples": 1, "num_leaves": 5}
    assert_agreement(table, target, weights, settings, category_smoothing=0, category_lambda=0)
