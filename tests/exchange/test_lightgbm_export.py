"""Exported models in LightGBM itself."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest

import boostcore as bc
from tests import tables
from tests.exchange import ours
from tests.exchange.models import assert_close


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.txt"


@pytest.fixture
def in_lightgbm(path):
    def run(model, **options):
        model.export(path, format="lightgbm", **options)
        return lgb.Booster(model_file=path)

    return run


@pytest.mark.parametrize("case", ours.CASES)
def test_scores_match_there_and_back(case, in_lightgbm, path):
    model, data = ours.CASES[case]()
    booster, back = in_lightgbm(model), bc.from_lightgbm(path)
    for raw in (booster.predict(data, raw_score=True), back.predict_raw(data)):
        assert_close(raw, model.predict_raw(data))
    for predictions in (booster.predict(data), back.predict(data)):
        assert_close(predictions, model.predict(data))
    assert len(booster.dump_model()["tree_info"]) == booster.num_trees()


def test_a_model_that_stopped_early_has_its_best_score_there(in_lightgbm):
    (features, target), (others, truth) = tables.numeric(), tables.numeric(seed=1)
    model = bc.Booster(learning_rate=0.5, early_stopping_rounds=3)
    booster = in_lightgbm(model.fit(features, target, valid=(others, truth)))
    assert booster.num_trees() == len(model.history_["rmse"]) - 3
    assert_close(np.sqrt(np.mean((booster.predict(others) - truth) ** 2)), model.best_score_)


def test_leaves_counts_and_gains_are_kept(in_lightgbm):
    model, data = ours.for_loss("squared_error")
    booster, nodes = in_lightgbm(model), model.trees().to_pandas()
    assert set(nodes.missing_left[nodes.levels.notna()]) == {False, True}
    np.testing.assert_array_equal(booster.predict(data, pred_leaf=True), model.predict_leaf(data))
    theirs = booster.trees_to_dataframe()
    assert sorted(
        zip(theirs.tree_index, theirs.node_depth - 1, theirs["count"], strict=True)
    ) == sorted(zip(nodes.tree, nodes.depth, nodes.rows, strict=True))
    gains, shares = booster.feature_importance("gain"), model.feature_importance()
    np.testing.assert_allclose(gains / gains.sum(), [shares[name] for name in data], 1e-5)
    assert_close(booster.predict(data, pred_contrib=True).sum(axis=1), model.predict(data))


def test_adaboost_of_many_classes_doubles_its_votes(in_lightgbm):
    model, data = ours.ensemble(bc.AdaBoost, "multiclass")
    booster = in_lightgbm(model)
    assert_close(booster.predict(data), model.predict(data))
    assert_close(booster.predict(data, raw_score=True), 2 * model.predict_raw(data))


def test_no_text_breaks_the_file(in_lightgbm, path):
    names = ["a b", "a_b", "", "x\nTree=0\n", "=", '{"a":[1,2]}\\', "Größe\0", "a\tb", "\u2028"]
    data, signal = tables.numeric(columns=len(names))
    data = pd.DataFrame(data, columns=names)
    levels = ["\nend of trees\n", "pandas_categorical:[]", "München", '"', ""]
    data["text"] = pd.Categorical.from_codes(np.argsort(signal).argsort() // 200, levels)
    model = tables.fit(data, signal)
    booster = in_lightgbm(model)
    assert booster.feature_name()[:5] == ["a_b_2", "a_b", "_2", "x_Tree_0_", "_"]
    assert booster.dump_model()["feature_names"] == booster.feature_name()
    assert_close(booster.predict(data), model.predict(data))
    back = bc.from_lightgbm(path, feature_names=model.feature_names_)
    assert_close(back.predict(data), model.predict(data))


def test_times_are_seconds(in_lightgbm):
    seconds = np.arange(500) * 3600.5 + 1.7e9
    data = pd.DataFrame({"when": pd.to_datetime(seconds, unit="s")})
    model = tables.fit(data, np.sin(seconds / 1e5))
    assert_close(in_lightgbm(model).predict(seconds[:, None]), model.predict(data))


def test_an_offset_is_left_out_only_on_request(in_lightgbm):
    data, target = tables.numeric()
    model = tables.fit(data, target, fit_with={"offset": data[:, 0] / 2})
    with pytest.raises(bc.ParameterError, match="Pass offset=0"):
        in_lightgbm(model)
    with pytest.raises(bc.ParameterError, match="only offset=0"):
        in_lightgbm(model, offset=data[:, 0])
    assert_close(in_lightgbm(model, offset=0).predict(data), model.predict(data, offset=0))


def with_levels(data, target, levels):
    column = np.where(target > 0, *levels)
    table = {"f0": column} if column.dtype.kind == "M" else np.c_[column, data]
    return tables.fit(table, target, fit_with={"categorical": [0]})


REFUSED = {
    "no median": lambda x, y: bc.AdaBoost(n_estimators=3).fit(x, y),
    "from crossing": lambda x, y: tables.fit(x, y, quantiles=[0.1, 0.9]),
    "one target only": lambda x, y: tables.fit(x, np.exp(np.c_[y, -y] / 5), objective="gamma"),
    "within 1e-35": lambda x, y: tables.fit(x * 1e-40, y),
    "level -1": lambda x, y: with_levels(x, y, [-1, 1]),
    "level 0.5": lambda x, y: with_levels(x, y, [0.5, 1]),
    "level 1000000000": lambda x, y: with_levels(x, y, [1e9, 1]),
    "category of times": lambda x, y: with_levels(x, y, np.array([0, 1], "M8[s]")),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_leaves_the_earlier_file(reason, path):
    path.write_text("earlier")
    with pytest.raises(bc.ParameterError, match=reason):
        REFUSED[reason](*tables.numeric()).export(path, format="lightgbm")
    assert path.read_text() == "earlier"


def test_wrong_arguments(path):
    model = tables.fit(*tables.numeric())
    with pytest.raises(bc.ParameterError, match="onnx"):
        model.export(path, format="pmml")
    with pytest.raises(bc.ModelFileError, match="Cannot write"):
        model.export(path / "absent" / "model.txt", format="lightgbm")
