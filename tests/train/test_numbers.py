"""Numbers at the edges of what floats and rounded gradients can hold."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import boostcore as bc
from tests.reference.boosting import boost
from tests.tables import OBJECTIVES, assert_same_model, fit, mixed, numeric, splits, target_from


def assert_learns_exactly(model, data, target):
    found = model.predict(data).round() if model.classes_ is None else model.predict_class(data)
    np.testing.assert_array_equal(found, target)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(3) + 2**30,
        np.arange(3) + 2**52,
        1 + np.arange(3) * 2.0**-52,
        np.arange(1, 4) * 1e-40,
        np.arange(3) * 5e-324,
        np.arange(1, 4) * 1e100,
        np.array([-1.7e308, 1.6e308, 1.7e308]),
        np.array([-np.inf, 0, np.inf]),
        np.array([-np.inf, np.inf, np.nan]),
        np.array([1.7e308, np.inf, np.nan]),
    ],
    ids=str,
)
def test_close_and_extreme_feature_values_are_separated(objective, values, tmp_path):
    codes = np.arange(300) % 3
    table = pa.table({"x": values[codes]})
    target = codes if objective == "multiclass" else codes % 2
    fit(table, target, objective=objective).save(tmp_path / "model")
    assert_learns_exactly(bc.load(tmp_path / "model"), table, target)


@pytest.mark.parametrize("factor", [1e-40, 1e100])
def test_the_scale_of_features_changes_no_prediction(objective, factor):
    features, target = numeric(objective)
    plain, scaled = (
        fit(data, target, objective=objective).predict(data)
        for data in (features, features * factor)
    )
    np.testing.assert_array_equal(plain, scaled)


@pytest.mark.parametrize("factor", [1e-90, 1e-30, 1e30, 1e90])
def test_a_scaled_target_gives_the_same_model_under_defaults(factor):
    features, target = numeric()
    plain, scaled = (bc.Booster().fit(features, own) for own in (target, target * factor))
    np.testing.assert_allclose(
        scaled.predict(features) / factor, plain.predict(features), atol=1e-6
    )


def test_a_shifted_target_gives_the_same_model_up_to_rounding():
    features, target = numeric()
    plain, shifted = (bc.Booster().fit(features, own) for own in (target, target + 1e9))
    # The shift leaves seven decimals, so among thousands of splits a near tie may fall otherwise.
    early = [model.predict(features, n_estimators=20) for model in (plain, shifted)]
    np.testing.assert_allclose(early[1] - 1e9, early[0], atol=1e-5)
    assert shifted.best_score_ == pytest.approx(plain.best_score_, rel=0.01)


@pytest.mark.parametrize("loss", ["squared_error", "huber"])
@pytest.mark.parametrize(("before", "after"), [(1e37, 1), (1e45, 1), (1e90, 1e-90), (1e-60, 0)])
def test_a_fit_goes_on_from_scores_that_dwarf_its_target(loss, before, after):
    features, target = numeric()
    table = pa.table({"x": features[:, 0], "shop": (np.arange(1000) % 100).astype(str)})

    def continued(before, after):
        first = fit(table, target * before, objective=loss)
        model = fit(table, target * after, objective=loss, fit_with={"init_model": first})
        return model.predict(table).std() / first.predict(table).std()

    assert continued(before, after) == pytest.approx(continued(1e10, 1), abs=0.01)


def test_an_offset_that_dwarfs_the_target_does_not_hide_it():
    features, target = numeric()
    model = fit(features, target * 1e45, fit_with={"offset": np.full(1000, 1e90)})
    assert model.evaluate(features, target * 1e45, offset=1e90)["rmse"] < 0.7e45 * target.std()


@pytest.mark.parametrize("loss", ["binary", "lambdarank", "poisson"])
@pytest.mark.parametrize("is_continued", [False, True])
def test_an_offset_that_no_step_could_change_is_an_error_with_its_row(loss, is_continued):
    features, target = numeric("binary")
    roles = {"offset": np.zeros(1000), "query": np.arange(1000) // 10}
    roles = roles if loss == "lambdarank" else roles | {"query": None}
    first = fit(features, target, objective=loss, fit_with=roles) if is_continued else None
    roles["offset"][17] = -1e45
    with pytest.raises(bc.DataError, match=r"offset is beyond .* row 17\b"):
        fit(features, target, objective=loss, fit_with=roles | {"init_model": first})


@pytest.mark.parametrize("estimator", [bc.Booster, bc.GreedyForest])
def test_a_huge_held_out_target_does_not_spoil_training(estimator):
    features, target = numeric()
    model = estimator(early_stopping_rounds=1, validation_fraction=0.1)
    plain, spoilt = (
        model.fit(features, own, time=np.arange(1000), callbacks=lambda *_: True).predict(features)
        for own in (target, np.append(target[:-1], 1e45))
    )
    np.testing.assert_array_equal(plain, spoilt)


@pytest.mark.parametrize("bad", [np.nan, None, np.inf, -np.inf])
def test_an_unusable_target_is_an_error_with_its_row(objective, bad):
    features, target = numeric(objective)
    values = [bad if row == 17 else float(value) for row, value in enumerate(target)]
    with pytest.raises(bc.DataError, match=r"'y' is (missing|infinite).* row 17\b"):
        fit(pa.table({"x": features[:, 0], "y": values}), "y", objective=objective)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_an_unusable_weight_is_an_error_with_its_row(objective, bad):
    weights = np.where(np.arange(1000) == 23, bad, 1)
    with pytest.raises(bc.DataError, match=r"weight is .* row 23\b"):
        fit(*numeric(objective), objective=objective, weight=weights)


def test_weights_may_not_all_be_zero(objective):
    with pytest.raises(bc.DataError, match="weight is zero in every row"):
        fit(*numeric(objective), objective=objective, weight=np.zeros(1000))


@pytest.mark.parametrize(
    ("objective", "values", "cause"),
    [
        ("binary", [0, 1, 2], "3 distinct values"),
        ("multiclass", [0, 1, 1.5], "fractions"),
        ("squared_error", ["a", "b", "c"], "text such as 'a'"),
        ("squared_error", [0, 1, 1e200], "Rescale"),
    ],
)
def test_a_target_outside_the_domain_of_its_loss_is_an_error(objective, values, cause):
    with pytest.raises(bc.DataError, match=cause):
        fit(numeric()[0], np.resize(values, 1000), objective=objective)


@pytest.mark.parametrize("factor", [1e-3, 1e-12, 1e300])
def test_equal_weights_give_the_unweighted_model(objective, factor):
    features, target = numeric(objective)
    weighted = fit(features, target, objective=objective, weight=np.full(1000, factor))
    assert_same_model(weighted, fit(features, target, objective=objective), features)


def test_only_the_ratios_of_weights_matter(objective):
    features, target = numeric(objective)
    weights = np.random.default_rng(1).uniform(1, 5, 1000)
    plain, *scaled = (
        fit(features, target, objective=objective, weight=weights * factor).predict(features)
        for factor in (1, 1 / weights.sum(), 1e-12, 1e300)
    )
    np.testing.assert_allclose(scaled, [plain] * 3, atol=1e-6)


@pytest.mark.parametrize("sampling", ["none", "goss"])
def test_a_weight_of_zero_is_the_same_as_removing_the_row(objective, sampling):
    table, target = mixed(objective)
    weights = np.random.default_rng(1).integers(3, size=len(target)) * 1.0
    kept = weights > 0
    target = np.where(kept, target, 99)
    settings = {"objective": objective, "sampling": sampling, "early_stopping_rounds": 2}
    zeroed = fit(table, target, weight=weights, **settings)
    removed = fit(table.filter(kept), target[kept], weight=weights[kept], **settings)
    assert_same_model(zeroed, removed, table)
    assert zeroed.history_ == removed.history_
    assert zeroed.evaluate(table, target, weight=weights) == removed.evaluate(
        table.filter(kept), target[kept], weight=weights[kept]
    )


def test_one_huge_weight_hides_no_split_and_rows_are_still_counted(objective):
    steps = np.arange(1000) // 5 * 1.0
    target = (steps >= 100) + (steps >= 150) * (objective == "multiclass") * 1
    weights = np.where(np.arange(1000) == 3, 1e6, 1)
    model = fit(steps[:, None], target, objective=objective, weight=weights, n_estimators=1)
    root, left, right = model.trees().to_pylist()[:3]
    assert (root["threshold"], left["rows"], right["rows"]) == (99.5, 500, 500)


def loss_over_reference(objective, outlier, seed):
    """On fresh targets for the training rows. With no outlier, the weights span 12 orders."""
    rng = np.random.default_rng(seed)
    table = {name: rng.integers(20, size=3000) / 5 - 2 for name in "abc"}
    signal = 2 * table["a"] + table["b"] * table["c"]
    target, fresh = (target_from(signal + rng.standard_normal(3000), objective) for _ in range(2))
    weights = None if outlier else 10 ** rng.uniform(-6, 6, 3000)
    if outlier:
        target[5] = outlier * target.std()

    def loss(raw):
        if objective == "squared_error":
            return np.median(np.abs(raw - fresh))  # a mean would see only the outlier's leaf
        logits = raw if raw.ndim == 2 else np.column_stack([0 * raw, raw])
        return np.mean(np.logaddexp.reduce(logits, axis=1) - logits[np.arange(3000), fresh])

    settings = {"n_estimators": 12, "learning_rate": 0.3, "num_leaves": 12, "max_delta_step": None}
    model = fit(pa.table(table), target, objective=objective, weight=weights, **settings)
    scores, _ = boost(table, target, weights, objective=objective, **settings)
    return loss(model.predict_raw(pa.table(table))) / loss(scores)


@pytest.mark.parametrize(
    ("objective", "outlier"),
    [("squared_error", 1e4), ("squared_error", 1e7), *((name, None) for name in OBJECTIVES)],
)
def test_outliers_and_wild_weights_cost_no_more_than_in_float64(objective, outlier):
    # One near tie can move a table's loss by a few percent either way.
    assert np.mean([loss_over_reference(objective, outlier, seed) for seed in range(6)]) < 1.02


@pytest.mark.parametrize("objective", ["binary", "multiclass"])
@pytest.mark.parametrize("penalty", [{}, {"reg_lambda": 0, "min_child_weight": 0}], ids=str)
def test_two_positives_in_a_tail_rank_on_top(objective, penalty):
    features, signal = numeric(rows=20_000)
    target = (signal > 0) * (objective == "multiclass") * 1
    rare = np.argsort(features[:, 3])[-2:]
    target[rare] = 2
    model = bc.Booster(objective=objective, n_estimators=60, **penalty).fit(features, target)
    assert roc_auc_score(target == 2, model.predict_proba(features)[:, -1]) > 0.999
    largest_step = model.params_["max_delta_step"] * model.params_["learning_rate"]
    assert np.abs(model.trees()["value"]).max() <= largest_step


@pytest.mark.parametrize("labels", [[1, 2], [0, 2], [-1, 1], [False, True], ["nein", "üblich"]])
def test_binary_labels_are_encoded_once_and_returned_as_given(labels, tmp_path):
    (features, target), (others, their_target) = numeric("binary"), numeric("binary", seed=1)

    def stopped_early(names):
        valid = (others, names[their_target])
        model = bc.Booster(objective="binary", learning_rate=0.3, early_stopping_rounds=5)
        return model.fit(features, names[target], valid=valid)

    plain = stopped_early(np.arange(2))
    stopped_early(np.array(labels)).save(tmp_path / "model")
    model = bc.load(tmp_path / "model")
    assert model.history_ == plain.history_
    assert repr(model.classes_.tolist()) == repr(labels)
    expected = [labels[number] for number in plain.predict_class(others)]
    assert model.predict_class(others).tolist() == expected


def test_validation_rows_of_one_class_keep_that_class():
    features, target = numeric("binary")
    positives = features[target == 1]
    valid = (positives, np.full(len(positives), 2))
    model = fit(features, target + 1, objective="binary", fit_with={"valid": valid})
    assert model.best_score_ == pytest.approx(-np.log(model.predict(positives)).mean())


@pytest.mark.parametrize("objective", ["binary", "multiclass"])
def test_one_class_or_a_class_only_in_valid_is_an_error(objective):
    features, target = numeric(objective)
    with pytest.raises(bc.DataError, match="only one class, 1"):
        fit(features, np.ones(1000, int), objective=objective)
    with pytest.raises(bc.DataError, match=r"valid.* class 7, which training did not have"):
        fit(features, target, objective=objective, fit_with={"valid": (features, target * 7 % 14)})


@pytest.mark.parametrize("rows", [9, 30])
def test_defaults_adapt_to_a_tiny_table(objective, rows):
    target = np.arange(rows) % (2 if objective == "binary" else 3)
    features = target[:, None] * 10.0
    assert_learns_exactly(bc.Booster(objective=objective).fit(features, target), features, target)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"min_child_samples": 501}, "1000 rows cannot make two leaves"),
        ({"min_split_gain": 1e9}, "min_split_gain"),
        ({"target": np.full(1000, 0.1)}, "the target has the same value"),
        ({"data": np.ones((1000, 5))}, "every feature is constant"),
    ],
)
def test_a_model_with_no_split_warns_why(change, reason):
    features, target = numeric()
    arguments = {"data": features, "target": target} | change
    with pytest.warns(UserWarning, match=reason) as caught:
        model = fit(**arguments)
    assert caught[0].filename == fit.__code__.co_filename
    np.testing.assert_allclose(model.predict(features), arguments["target"].mean(), atol=1e-7)


def test_rows_that_are_all_alike_never_split_on_rounding_noise():
    features, _ = numeric(rows=70_000)
    features[:, 0] = features[:, 0] > 0
    model = fit(features, features[:, 0] * 0.7 + 0.1, reg_lambda=0)
    assert {(node["depth"], node["threshold"]) for node in splits(model)} == {(0, 0.5)}


def test_a_category_of_unsigned_labels_is_returned_as_given():
    labels = np.array([2**63, 1], np.uint64)[np.arange(100) % 2]
    features = np.arange(100.0)[:, None] % 2
    model = fit(features, pa.array(labels).dictionary_encode())
    assert model.predict_class(features).tolist() == labels.tolist()
