"""Early stopping, hold-outs, callbacks and the progress bar."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import assert_same_model, fit, mixed, numeric


def test_every_interface_reproduces_the_best_score(objective, tmp_path):
    table, target = mixed(objective, rows=1500)
    table = table.append_column("y", [target]).append_column("w", [1.0 + np.arange(1500) % 3])
    model = bc.Booster(objective=objective, learning_rate=0.4, early_stopping_rounds=4)
    model.fit(table[:1000], "y", weight="w", valid=table[1000:])
    ((metric, curve),) = model.history_.items()
    assert model.n_estimators_ == np.argmin(curve) + 1 == len(curve) - 4
    model.save(tmp_path / "model")
    for copy in (model, bc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.evaluate(table[1000:])[metric] == copy.best_score_ == min(curve)


def test_valid_is_never_trained_on_and_a_number_of_rounds_is_exact():
    features, target = numeric()
    watched = fit(features, target, fit_with={"valid": (features, -target)})
    assert_same_model(watched, fit(features, target), features)
    expected = [
        np.sqrt(np.mean((watched.predict(features, n_estimators=rounds) + target) ** 2))
        for rounds in range(1, 9)
    ]
    assert watched.history_ == {"rmse": pytest.approx(expected)}


def test_without_validation_all_rows_train_and_there_is_no_history():
    model = fit(*numeric())
    assert (model.history_, model.best_score_, model.n_estimators_) == ({}, None, 8)
    assert model.trees()["rows"][0].as_py() == 1000


def test_the_first_metric_decides_and_may_be_one_to_raise():
    settings = {"metric": ["auc", "log_loss"], "early_stopping_rounds": 5, "n_estimators": 200}
    model = fit(*numeric("binary"), **settings)
    assert list(model.history_) == ["auc", "log_loss"]
    assert model.n_estimators_ == np.argmax(model.history_["auc"]) + 1
    assert model.best_score_ == max(model.history_["auc"])


def held_out_rows(target, objective="squared_error", **roles):
    """A mask, read off the weights that a metric is shown, which differ from row to row."""
    weights, shown = 1.0 + np.arange(len(target)), []

    def spy(y, prediction, weight):
        shown.append(weight)
        return 0

    settings = {"metric": spy, "early_stopping_rounds": 1, "validation_fraction": 0.2}
    features = target[:, None] + 0.5
    model = fit(features, target, objective=objective, weight=weights, fit_with=roles, **settings)
    held = np.isin(weights, np.round(shown[0] * weights.mean()))
    assert model.trees()["rows"][0].as_py() == np.sum(~held)
    return held


def test_the_hold_out_is_spread_over_a_sorted_table():
    held = held_out_rows(np.linspace(0, 1, 2000))
    assert held.sum() == 400
    np.testing.assert_allclose(held.reshape(4, -1).mean(axis=1), 0.2, atol=0.06)


def test_the_hold_out_is_stratified_and_leaves_every_class_to_train_on():
    target = np.repeat(np.arange(4), [900, 90, 10, 1])
    held = held_out_rows(target, "multiclass")
    assert np.bincount(target[held], minlength=4).tolist() == [180, 18, 2, 0]


@pytest.mark.parametrize("as_given", [np.asarray, lambda ids: [f"user {id_}" for id_ in ids]])
def test_the_hold_out_keeps_groups_together(as_given):
    groups = np.random.default_rng(0).integers(50, size=1000)
    held = held_out_rows(numeric()[1], group=as_given(groups))
    assert not set(groups[held]) & set(groups[~held])
    assert held.mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("as_given", [np.asarray, lambda days: days.astype("datetime64[D]")])
def test_the_hold_out_takes_the_latest_rows(as_given):
    days = np.random.default_rng(0).permutation(1000) // 10
    np.testing.assert_array_equal(held_out_rows(numeric()[1], time=as_given(days)), days >= 80)


def test_with_group_and_time_the_groups_that_end_last_are_held_out():
    groups, days = np.arange(1000) % 10, np.zeros(1000)
    days[[3, 6]] = 5
    held = held_out_rows(numeric()[1], group=groups, time=days)
    np.testing.assert_array_equal(held, np.isin(groups, [3, 6]))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"group": np.ones(1000)}, "too few distinct groups"),
        ({"time": np.ones(1000)}, "too few distinct times"),
        ({"time": np.arange(1000)}, "class 1 occurs only in the latest rows"),
    ],
)
def test_an_impossible_hold_out_is_an_error(roles, message):
    with pytest.raises(bc.DataError, match=message):
        bc.Booster().fit(numeric()[0], np.arange(1000) // 990, **roles)


def test_columns_with_a_role_are_no_features_unless_listed():
    features, target = numeric()
    table = pa.table({"y": target, "w": np.ones(1000)} | dict(zip("xgt", features.T, strict=False)))
    roles = {"group": "g", "time": "t"}
    assert fit(table, "y", weight="w", fit_with=roles).feature_names_ == ["x"]
    assert fit(table, "y", fit_with=roles | {"features": ["t", "x"]}).feature_names_ == ["t", "x"]


def test_every_callback_sees_every_round_and_one_can_stop_training():
    features, target = numeric()
    calls = []
    callbacks = [lambda index, _: index == 2, lambda *call: calls.append(call)]
    model = fit(features, target, fit_with={"valid": (features, target), "callbacks": callbacks})
    assert model.n_estimators_ == 3
    assert calls == [(index, {"rmse": value}) for index, value in enumerate(model.history_["rmse"])]


@pytest.mark.parametrize("verbose", [True, False, "auto"])
def test_progress_shows_only_when_asked_outside_a_terminal(verbose, capsys):
    fit(*numeric(), verbose=verbose, early_stopping_rounds=8)
    printed = capsys.readouterr()
    assert not printed.out
    assert "8/8" in printed.err and "rmse" in printed.err if verbose is True else not printed.err


class TestRefit:
    features, target = numeric(rows=400)

    def fitted(self, fit_with=None, **parameters):
        model = bc.Booster(learning_rate=0.3, **parameters)
        return model.fit(self.features, self.target, **fit_with or {})

    def rows_used(self, model):
        return model.trees()["rows"][0].as_py()

    def test_a_small_table_is_fitted_again_on_all_rows(self):
        probe, model = self.fitted(refit=False), self.fitted()
        assert (self.rows_used(probe), self.rows_used(model)) == (320, 400)
        assert (model.history_, model.best_score_) == (probe.history_, probe.best_score_)
        assert model.n_estimators_ == probe.n_estimators_
        again = bc.Booster(**model.params_).fit(self.features, self.target)
        assert again.trees().equals(model.trees())

    def test_a_hold_out_that_was_asked_for_stays_out(self):
        assert self.rows_used(self.fitted(validation_fraction=0.25)) == 300
        assert self.rows_used(self.fitted(validation_fraction=0.25, refit=True)) == 400

    def test_callbacks_see_the_first_fit_and_can_end_it(self):
        rounds = []
        model = self.fitted({"callbacks": lambda index, _: rounds.append(index)})
        assert rounds == list(range(len(model.history_["rmse"])))
        assert self.rows_used(self.fitted({"callbacks": lambda index, _: index == 5})) == 320
