import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, TimeSeriesSplit

import boostcore as bc
from boostcore import cross_validation
from tests.tables import LOSSES, fit, for_loss, mixed, numeric, sparse

TABLE, SIGNAL = mixed(rows=1200)
MODEL = bc.Booster(n_estimators=5, learning_rate=0.3)


@pytest.fixture
def folds(monkeypatch):
    """The (training, held-out) rows of the last cross-validation."""
    made, make = [], cross_validation.make_folds
    monkeypatch.setattr(
        cross_validation, "make_folds", lambda *given: made.extend(make(*given)) or made
    )
    return made


@pytest.mark.parametrize("data", [(TABLE, SIGNAL), sparse(rows=1200)])
def test_scores_and_predictions_are_those_of_each_folds_model(data, folds):
    table, target = data
    result = bc.cross_validate(MODEL, table, target, folds=3)
    assert sorted(np.concatenate([rows for _, rows in folds])) == list(range(1200))
    for (training, rows), model, score in zip(
        folds, result.models, result.scores["rmse"], strict=True
    ):
        np.testing.assert_array_equal(model.predict(table)[rows], result.predictions[rows])
        assert score == pytest.approx(
            root_mean_squared_error(target[rows], result.predictions[rows])
        )
        assert model.trees()["rows"][0].as_py() == len(training)
    assert not hasattr(MODEL, "n_estimators_")


@pytest.mark.parametrize("name", LOSSES)
def test_no_fold_learns_from_its_own_targets(name):
    target, options = for_loss(name, SIGNAL)
    roles, groups = options.pop("fit_with"), np.arange(1200) // 15
    roles = {"query": groups} if roles else {}
    options.pop("huber_delta", None)
    options |= {"class_weight": "balanced"} if name in ("binary", "multiclass") else {}
    model = bc.Booster(**options, learning_rate=0.5, early_stopping_rounds=2, sampling="mvs")
    pairs = list(GroupKFold(3).split(target, groups=groups))
    changed, rows = target.copy(), pairs[0][1]
    changed[rows] = target.max() - target[rows] + target.min()
    first, second = (
        bc.cross_validate(model, TABLE, own, pairs, **roles) for own in (target, changed)
    )
    np.testing.assert_array_equal(first.predictions[rows], second.predictions[rows])
    assert not np.array_equal(first.predictions, second.predictions)


def test_classes_are_stratified_and_a_rare_one_keeps_its_column(folds):
    labels = np.array(["a"] * 1000 + ["b"] * 199 + ["c"])
    result = bc.cross_validate(MODEL, TABLE, labels)
    assert {(labels[rows] == "a").sum() for _, rows in folds} == {200}
    np.testing.assert_allclose(result.predictions.sum(axis=1), 1)
    assert {tuple(model.classes_) for model in result.models} == {("a", "b", "c")}


@pytest.mark.parametrize("given", [4, GroupKFold(4)])
def test_groups_stay_whole(given, folds):
    groups = np.minimum(np.arange(1200) // 40, 8)
    bc.cross_validate(MODEL, TABLE, SIGNAL, given, group=groups)
    assert len(folds) == 4
    assert all(len(rows) and not set(groups[own]) & set(groups[rows]) for own, rows in folds)


def test_time_ordered_folds_train_on_the_past(folds):
    days = np.random.default_rng(0).integers(40, size=1200)
    result = bc.cross_validate(MODEL, TABLE, SIGNAL, 3, time=days)
    assert all(days[training].max() < days[rows].min() for training, rows in folds)
    assert np.flatnonzero(np.isnan(result.predictions)).tolist() == folds[0][0].tolist()
    assert len(result.scores["rmse"]) == 3


@pytest.mark.parametrize("splitter", [KFold(4, shuffle=True, random_state=0), TimeSeriesSplit(2)])
def test_a_splitter_chooses_the_folds(splitter, folds):
    bc.cross_validate(MODEL, TABLE, SIGNAL, splitter)
    assert [rows.tolist() for _, rows in folds] == [
        rows.tolist() for _, rows in splitter.split(SIGNAL)
    ]


def test_a_splitter_that_goes_by_row_order_needs_rows_in_order_of_time():
    forward = TimeSeriesSplit(2)
    assert len(bc.cross_validate(MODEL, TABLE, SIGNAL, forward, time=np.arange(1200)).models) == 2
    with pytest.raises(bc.DataError, match="train on the future"):
        bc.cross_validate(MODEL, TABLE, SIGNAL, forward, time=np.arange(1200) % 50)


def test_a_splitter_that_counts_rows_of_no_weight():
    fixed = PredefinedSplit(np.arange(1200) % 2)
    with pytest.raises(bc.ParameterError, match="rows of weight 0"):
        bc.cross_validate(MODEL, TABLE, SIGNAL, fixed, weight=np.arange(1200) % 5)


def test_rows_of_no_weight_are_left_out_in_place():
    weight = np.arange(1200) % 4
    result = bc.cross_validate(MODEL, TABLE, SIGNAL, weight=weight)
    without = bc.cross_validate(
        MODEL, TABLE.filter(weight > 0), SIGNAL[weight > 0], weight=weight[weight > 0]
    )
    np.testing.assert_array_equal(result.predictions[weight > 0], without.predictions)
    assert np.isnan(result.predictions[weight == 0]).all()


def test_a_level_that_a_fold_never_trained_on_is_missing_to_it():
    kinds = ["a"] * 100 + ["b"] * 50 + [None] * 50 + ["new", None]
    target = np.repeat([0.5, 1.5, 9.5, 0.5], [100, 50, 50, 2])
    result = bc.cross_validate(MODEL, pa.table({"kind": kinds}), target, [(range(200), [200, 201])])
    assert result.predictions[200] == result.predictions[201] > 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 1}, "folds must be"),
        ({"folds": [([0, 1, 2], [2, 3])]}, "row 2 twice, or on both sides"),
        ({"folds": [([0, 1], [5000])]}, "must lie from 0"),
        ({"folds": GroupKFold()}, "GroupKFold cannot split"),
        ({"group": np.arange(1200) % 3}, "3 distinct groups"),
    ],
)
def test_unusable_folds_are_an_error(arguments, message):
    with pytest.raises(bc.BoostcoreError, match=message):
        bc.cross_validate(MODEL, TABLE, SIGNAL, **arguments)


def test_permutation_importance_is_the_rise_in_loss():
    features, target = numeric(rows=4000)
    model, rng = fit(features, target, n_estimators=30), np.random.default_rng(0)
    found = model.permutation_importance(features, target)
    assert next(iter(found)) == "f0"
    for column in range(5):
        shuffled = features.copy()
        rng.shuffle(shuffled[:, column])
        rise = model.evaluate(shuffled, target)["rmse"] - model.evaluate(features, target)["rmse"]
        assert found[f"f{column}"] == pytest.approx(rise, rel=0.1, abs=0.01)


def test_a_splitters_class_is_no_splitter():
    splitter = type("Splitter", (), {"split": lambda self, *_: []})
    with pytest.raises(bc.ParameterError, match="folds must be"):
        bc.cross_validate(bc.Booster(), np.arange(50.0)[:, None], np.arange(50) / 7, splitter)
