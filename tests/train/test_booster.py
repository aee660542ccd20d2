"""What a Booster makes of its target, class weights, categories and Datasets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import log_loss, root_mean_squared_error

import boostcore as bc
from datasets import generators
from tests.tables import assert_same_model, category, fit, mixed, numeric, splits, target_from


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["a", "b"], "binary"),
        ([False, True], "binary"),
        ([0, 1], "binary"),
        ([0.0, 1.0], "binary"),
        ([-1, 1], "binary"),
        (["a", "b", "c"], "multiclass"),
        ([0, 0.5], "squared_error"),
        (range(101), "squared_error"),
    ],
)
def test_the_objective_follows_from_the_target(values, expected):
    assert fit(numeric()[0], np.resize(values, 1000)).params_["objective"] == expected


def test_a_category_of_numbers_means_classes():
    features, target = numeric("multiclass")
    assert fit(features, pd.Series(target * 5, dtype="category")).classes_.tolist() == [0, 5, 10]


@pytest.mark.parametrize("values", [[1, 2], [0, 1, 2], [0.0, 3.0, 7.0], range(100)])
def test_other_whole_numbers_need_an_objective(values):
    with pytest.raises(bc.ParameterError, match="Pass objective="):
        fit(numeric()[0], np.resize(values, 1000))


def test_a_feature_equal_to_the_target_is_an_error():
    features, target = numeric()
    with pytest.raises(bc.DataError, match="'leak' equals the target"):
        fit(pa.table({"x": features[:, 0], "leak": target}), target)


@pytest.mark.parametrize("objective", ["binary", "multiclass"])
def test_class_weights_multiply_row_weights(objective):
    features, target = numeric(objective)
    labels, weights = np.array(["a", "b", "c"])[target], 1.0 + np.arange(1000) % 3
    for class_weight, factors in [
        ({"b": 4}, np.array([1, 4, 1])),
        ("balanced", 1 / np.bincount(target, weights)),
    ]:
        by_class = fit(features, labels, weight=weights, class_weight=class_weight)
        by_row = fit(features, labels, weight=weights * factors[target])
        np.testing.assert_allclose(by_class.predict(features), by_row.predict(features), atol=1e-6)


def test_a_dataset_gives_the_model_of_its_table_however_it_was_used_before(objective):
    table, target = mixed(objective)
    data = bc.Dataset(table, target, max_bin=63)
    expected = fit(table, target, objective=objective, max_bin=63)
    fit(data, objective=objective, early_stopping_rounds=1, max_conflict_rate=0.2, sampling="goss")
    target[:] = 0
    assert_same_model(fit(data, objective=objective), expected, table)
    assert data.shape == table.shape


def test_a_dataset_validates_only_if_it_was_binned_by_reference():
    train, valid = numeric(), numeric(seed=1)
    data = bc.Dataset(*train)
    by_reference = fit(data, fit_with={"valid": bc.Dataset(*valid, reference=data)})
    assert by_reference.history_ == fit(*train, fit_with={"valid": valid}).history_
    with pytest.raises(bc.DataError, match="reference=train"):
        fit(data, fit_with={"valid": bc.Dataset(*valid)})


def test_a_dataset_refuses_what_it_has_already_settled():
    features, target = numeric()
    data = bc.Dataset(features, target)
    with pytest.raises(bc.ParameterError, match="binned with max_bin=255"):
        fit(data, max_bin=15)
    with pytest.raises(bc.ParameterError, match="weight= goes to the Dataset"):
        fit(data, weight=np.ones(1000))
    with pytest.raises(bc.ParameterError, match="max_bin= comes from the reference"):
        bc.Dataset(features, target, reference=data, max_bin=15)


def test_fitting_again_forgets_the_first_fit():
    model = bc.Booster(n_estimators=3).fit(*mixed("binary"))
    features, target = numeric()
    fresh = bc.Booster(n_estimators=3).fit(features, target)
    assert_same_model(model.fit(features, target), fresh, features)


@pytest.mark.parametrize("max_bin", [2, 15, 255, 256, 1000])
def test_an_unlimited_tree_gives_each_bin_a_leaf(max_bin):
    values = np.arange(4 * max_bin) // 2 * 1.0
    limits = {"num_leaves": None, "min_child_samples": 1, "reg_lambda": 0, "max_bin": max_bin}
    model = fit(values[:, None], values + 0.5, n_estimators=1, learning_rate=1, **limits)
    np.testing.assert_allclose(model.predict(values[:, None]), values // 2 * 2 + 1, atol=1e-3)


def test_a_category_of_pure_noise_with_rare_levels_costs_little():
    rng = np.random.default_rng(0)
    features, target = numeric(rows=4000, columns=3)
    plain = pa.table(dict(zip("abc", features.T, strict=True)))
    errors = [
        fit(table[:2000], target[:2000], n_estimators=30).evaluate(table[2000:], target[2000:])
        for table in (plain, plain.append_column("noise", [category(rng, 4000, 250)[0]]))
    ]
    assert errors[1]["rmse"] < 1.05 * errors[0]["rmse"]


def test_hundreds_of_levels_are_learned():
    levels, effect = category(np.random.default_rng(0), 20_000, 400)
    model = fit(pa.table({"kind": levels}), effect, n_estimators=30)
    assert model.evaluate(pa.table({"kind": levels}), effect)["rmse"] < 0.05
    assert all(node["levels"] and node["threshold"] is None for node in splits(model))


def test_the_held_out_loss_matches_that_of_lightgbm(objective):
    lightgbm = pytest.importorskip("lightgbm")
    settings = {"learning_rate": 0.2, "num_leaves": 15, "min_child_samples": 20, "reg_lambda": 1}
    theirs = {
        "objective": "regression" if objective == "squared_error" else objective,
        "num_class": 3 if objective == "multiclass" else 1,
        "num_threads": 1,
        "verbose": -1,
    }
    loss = root_mean_squared_error if objective == "squared_error" else log_loss
    ratios = []
    for seed in range(6):  # on one table, chance alone can move the ratio by 1%
        features, signal = generators.small(14_000, columns=6, seed=seed)
        target = target_from(signal, objective)
        train = features[:4000], target[:4000]
        ours = fit(*train, objective=objective, n_estimators=40, **settings)
        peer = lightgbm.train(settings | theirs, lightgbm.Dataset(*train), 40)
        losses = [loss(target[4000:], model.predict(features[4000:])) for model in (ours, peer)]
        ratios.append(losses[0] / losses[1])
    assert np.mean(ratios) == pytest.approx(1, abs=0.01)
