"""Symmetric trees: all nodes of a level share the test that gains most over them."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc
from tests.reference.boosting import boost
from tests.reference.symmetric import grow_symmetric
from tests.tables import LOSSES, fit, for_loss, mixed, numeric, sparse, splits
from tests.train.test_reference import COMMON, ROWS, small_table

WEIGHTS = np.random.default_rng(2).uniform(1, 9, ROWS)


def fit_symmetric(data, target, **parameters):
    return fit(data, target, grow_policy="symmetric", **parameters)


def assert_agreement(table, target, objective, **change):
    penalties = {"category_smoothing": 10.0, "category_lambda": 10.0}  # the reference's
    settings = COMMON | {"objective": objective, "num_leaves": 16} | change
    model = fit_symmetric(pa.table(table), target, weight=WEIGHTS, **settings, **penalties)
    scores, gains = boost(table, target, WEIGHTS, grow=grow_symmetric, **settings)
    np.testing.assert_allclose(model.predict_raw(pa.table(table)), scores, atol=1e-5)
    grown = sorted(node["gain"] for node in splits(model))
    np.testing.assert_allclose(grown, sorted(gains), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"reg_lambda": 0.0},
        {"reg_lambda": 40.0},
        {"max_delta_step": 0.8, "reg_alpha": 2.0},
        {"min_child_samples": 3},
        {"min_child_samples": 70},
        {"min_child_weight": 15.0},
        {"min_split_gain": 6.0},
        {"num_leaves": 7},
        {"num_leaves": None, "max_depth": 3},
        {"num_leaves": 11, "max_depth": 8},
    ],
    ids=str,
)
def test_each_setting_agrees_with_numpy(objective, change):
    assert_agreement(*small_table(objective), objective, **change)


@pytest.mark.parametrize(("gaps", "levels"), [(True, 0), (False, 4), (True, 4), (True, 13)])
def test_missing_values_and_categories_agree_with_numpy(objective, gaps, levels):
    assert_agreement(*small_table(objective, gaps, levels), objective)


def test_sparse_columns_agree_with_numpy():
    rng = np.random.default_rng(0)
    cells = rng.integers(-2, 4, (12, ROWS)) * (rng.random((12, ROWS)) < 0.1) * 1.0
    target = rng.standard_normal(12) @ cells + rng.standard_normal(ROWS)
    table = {str(index): column for index, column in enumerate(cells)}
    assert_agreement(table, target, "squared_error", min_child_samples=2)


def features_by_level(model):
    """Checks that each level has one test, and gives each tree's features from the root down."""
    depths, tests = defaultdict(int), defaultdict(dict)
    for node in splits(model):
        tree = node["tree"]
        depth = depths[tree, node["node"]]
        depths[tree, node["left"]] = depths[tree, node["right"]] = depth + 1
        test = [node[field] for field in ("feature", "threshold", "levels", "missing_left")]
        assert tests[tree].setdefault(depth, test) == test
    return [[test[0] for test in levels.values()] for levels in tests.values()]


@pytest.mark.parametrize("loss", LOSSES)
def test_levels_share_a_test_with_every_loss(loss):
    table, signal = mixed()
    target, options = for_loss(loss, signal)
    assert max(map(len, features_by_level(fit_symmetric(table, target, **options)))) == 6


@pytest.mark.parametrize(
    "options",
    [
        {"sampling": "goss"},
        {"sampling": "mvs", "subsample": 0.5},
        {"sampling": "uniform", "subsample": 0.5},
        {"colsample_bytree": 0.7, "colsample_bylevel": 0.7},
        {"colsample_bynode": 0.5},
    ],
    ids=str,
)
def test_sampled_trees_are_symmetric_and_learn(options):
    table, target = mixed()
    model, plain = (fit_symmetric(table, target, n_estimators=20, **own) for own in (options, {}))
    assert features_by_level(model) != features_by_level(plain)
    assert model.evaluate(table, target)["rmse"] < 0.5 * target.std()


@pytest.mark.parametrize(
    ("limits", "leaves"),
    [
        ({}, 64),
        ({"max_depth": 7}, 128),
        ({"num_leaves": 31}, 16),
        ({"num_leaves": 31, "max_depth": 3}, 8),
        ({"num_leaves": 31, "max_depth": 9}, 16),
        ({"num_leaves": None}, 256),
    ],
    ids=str,
)
def test_limits_give_whole_levels(limits, leaves):
    bits = np.arange(256).repeat(2)[:, None] >> np.arange(8) & 1
    settings = {"n_estimators": 1, "min_child_samples": 1, "reg_lambda": 0} | limits
    model = fit_symmetric(bits, bits @ np.linspace(2, 1, 8), **settings)
    assert len(splits(model)) + 1 == leaves
    assert features_by_level(model) == [[f"f{bit}" for bit in range(int(np.log2(leaves)))]]


def test_a_constant_target_gets_no_split():
    with pytest.warns(UserWarning, match="constant"):
        assert not splits(fit_symmetric(numeric()[0], np.full(1000, 0.3)))


def test_interaction_constraints():
    groups = [{"f0", "f1"}, {"f1", "f2"}]
    model = fit_symmetric(*numeric(), n_estimators=30, interaction_constraints=[[0, 1], [1, 2]])
    used = [set(path) for path in features_by_level(model)]
    assert all(len(path) == 1 or path in groups for path in used)
    assert groups[1] in used


@pytest.mark.parametrize("sign", [1, -1])
def test_monotone_constraints_leave_missing_values_free(sign):
    rng = np.random.default_rng(0)
    features = rng.uniform(-2, 2, (2000, 2)).round(1)
    target = sign * (features[:, 0] + np.sin(4 * features[:, 0])) + features[:, 1]
    features[:300, 0], target[:300] = np.nan, -9
    model = fit_symmetric(features, target, n_estimators=30, monotone_constraints=[sign, 0])
    features_by_level(model)
    grid = np.stack(np.meshgrid(*[np.linspace(-2, 2, 41)] * 2), axis=-1).reshape(-1, 2)
    rises = sign * np.diff(model.predict(grid).reshape(41, 41), axis=1)
    assert rises.min() >= 0
    assert rises.sum(axis=1).min() > 3
    np.testing.assert_allclose(model.predict(features[:300]), -9, atol=0.5)


def test_a_saved_model_predicts_the_same(tmp_path):
    matrix, target = sparse()
    model = fit_symmetric(matrix, target)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        bc.load(tmp_path / "model").predict(matrix), model.predict(matrix)
    )


@pytest.mark.parametrize("estimator", [bc.Forest, bc.AdaBoost])
def test_other_estimators_refuse_it(estimator):
    with pytest.raises(bc.ParameterError, match=r"'leafwise' or 'depthwise'.*'symmetric'"):
        estimator(grow_policy="symmetric")
