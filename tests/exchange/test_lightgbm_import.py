"""Imported models against LightGBM itself."""

import pickle

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import boostcore as bc
from tests import tables
from tests.exchange import models
from tests.exchange.models import EDGES, assert_close, stump, train, written


def assert_matches(model, booster, data, ours=None):
    ours = data if ours is None else ours
    for own in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(own.predict_raw(ours), booster.predict(data, raw_score=True))
        assert_close(own.predict(ours), booster.predict(data))
    np.testing.assert_array_equal(model.predict_leaf(ours), booster.predict(data, pred_leaf=True))


@pytest.mark.parametrize("missing", [{}, {"zero_as_missing": True}, {"use_missing": False}])
def test_missing_types_and_codes(missing):
    data, signal = models.awkward()
    booster = train(data, signal, 20, {"categorical_feature": [4]}, **missing)
    model, probes = bc.from_lightgbm(booster), models.with_edges(data)
    assert_matches(model, booster, probes)
    assert_matches(model, booster, probes, scipy.sparse.csr_matrix(probes))
    assert_matches(model, booster, np.where(np.abs(probes) > 1e38, np.inf, probes).astype("f4"))
    assert_matches(model, booster, np.nan_to_num(data).astype(np.int8))
    assert_matches(model, booster, probes[:1])


@pytest.mark.parametrize("decisions", [[0, 2], [4], [6], [8, 10], range(0, 12, 2)])
def test_every_edge_against_every_threshold(decisions, import_text):
    text = written([stump(edge, decision) for edge in EDGES[1:] for decision in decisions])
    assert_matches(import_text(text), lgb.Booster(model_str=text), EDGES[:, None])


@pytest.mark.parametrize("words", ["0", "1", "2147483654 3 1"])
def test_odd_values_of_a_category(words, import_text):
    sets = {"num_cat": 1, "cat_boundaries": f"0 {len(words.split())}", "cat_threshold": words}
    text = written([stump(0, decision, **sets) for decision in range(1, 12, 2)], "0:1")
    assert_matches(import_text(text), lgb.Booster(model_str=text), EDGES[:, None])


def test_every_threshold_on_an_ordered_category(import_text):
    trees = [stump(edge, decision) for edge in EDGES[1:] for decision in range(0, 12, 2)]
    text = written(trees, "[0:2]", '\npandas_categorical:[["b", "c", "a"]]\n')
    data = pd.DataFrame({"Column_0": pd.Categorical(["a", "b", "c", "new", None])})
    assert_matches(import_text(text), lgb.Booster(model_str=text), data)


def test_more_thresholds_than_a_table_holds(import_text):
    count = 1000
    chain = {
        "num_leaves": count + 1,
        "split_feature": "0 " * count,
        "left_child": " ".join(map(str, range(-1, -count - 1, -1))),
        "right_child": " ".join(map(str, [*range(1, count), -count - 1])),
        "leaf_value": " ".join(map(str, range(count + 1))),
    }
    thresholds = np.arange(66 * count).reshape(count, 66).T
    text = written([stump(" ".join(map(str, own)), "8 " * count, **chain) for own in thresholds])
    data = np.r_[0:300, 65_400:66_100][:, None] * 1.0
    assert_matches(import_text(text), lgb.Booster(model_str=text), data)


def test_many_bins_and_many_leaves():
    data, target = tables.numeric(rows=4000, columns=3)
    booster = train(
        data, target, 15, num_leaves=255, max_bin=2000, learning_rate=0.5, min_data_in_leaf=2
    )
    model = bc.from_lightgbm(booster)
    assert (
        len({node["threshold"] for node in tables.splits(model) if node["feature"] == "f0"}) > 255
    )
    assert_matches(model, booster, data)


def test_one_leaf(objective):
    data, target = tables.numeric(objective, rows=30)
    classes = {"num_class": 3} if objective == "multiclass" else {}
    booster = train(data, target, objective=objective.replace("squared_error", "l2"), **classes)
    assert_matches(bc.from_lightgbm(booster), booster, data)


@pytest.mark.parametrize("parameters", models.OBJECTIVES, ids=str)
def test_objectives(parameters):
    booster, data, target = models.for_objective(parameters)
    model = bc.from_lightgbm(booster)
    assert_matches(model, booster, data)
    assert_close(model.predict(data, n_estimators=2), booster.predict(data, num_iteration=2))
    assert model.predict(data[:0]).shape == (0, *booster.predict(data).shape[1:])
    if model.classes_ is not None:
        chances = model.predict_proba(data)
        np.testing.assert_array_equal(model.predict_class(data), chances.argmax(axis=1))
        loss = -np.log(chances[np.arange(len(data)), target]).mean()
        assert model.evaluate(data, target) == {"log_loss": pytest.approx(loss)}


def test_a_loss_keeps_its_parameter():
    data, target = tables.numeric()
    booster = train(data, target, objective="quantile", alpha=0.2)
    errors = target - booster.predict(data)
    expected = np.maximum(0.2 * errors, -0.8 * errors).mean()
    assert bc.from_lightgbm(booster).evaluate(data, target) == {"quantile": pytest.approx(expected)}


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_frames_score_by_value(zero_as_missing):
    data, signal = models.frame()
    booster = train(data, signal, 20, zero_as_missing=zero_as_missing)
    model, later = bc.from_lightgbm(booster), models.with_new_levels(data)
    assert all(model.feature_importance().values())
    assert_matches(model, booster, later)
    plain = later.astype({"city": object, "grade": object, "shop": int, "dose": float})
    assert_matches(model, booster, later, plain[plain.columns[::-1]])
    assert_matches(model, booster, later[8:9], plain.iloc[8].to_dict())
    with pytest.raises(bc.DataError, match="could be codes"):
        model.predict(np.zeros((2, 5)))


def test_levels_are_matched_past_constant_and_coded_columns():
    data, signal = models.frame()
    codes = np.arange(len(data)) % 50
    data = data[["size", "city", "shop"]].assign(code=codes, same=pd.Categorical(["a"] * len(data)))
    declared = {"categorical_feature": ["city", "shop", "code", "same"]}
    booster = train(data, signal + 3 * (codes % 3), 10, declared)
    assert_matches(bc.from_lightgbm(booster), booster, data)


def test_levels_that_could_be_of_either_column_need_naming():
    data, signal = models.frame()
    data.insert(2, "flag", signal > 3)
    booster = train(data, signal, 20)
    with pytest.raises(bc.ModelFileError, match=r"'flag', 'grade'.*category_columns="):
        bc.from_lightgbm(booster)
    model = bc.from_lightgbm(booster, category_columns=["city", "grade", 4, "dose"])
    assert_matches(model, booster, data)
    for wrong, message in [(["city"], "levels for 4"), (["town"], "'town'")]:
        with pytest.raises(bc.ParameterError, match=message):
            bc.from_lightgbm(booster, category_columns=wrong)


def test_names():
    data, signal = models.awkward()
    names = ["a b", "Größe", "x=1", "no\u00a0break\u2028", "Tree=0"]
    named = pd.DataFrame(data, columns=names)
    booster = train(named, signal, dataset={"categorical_feature": [4]})
    model = bc.from_lightgbm(booster)
    assert model.feature_names_ == ["a_b", *names[1:]]
    assert_matches(model, booster, data)
    assert_matches(bc.from_lightgbm(booster, feature_names=named.columns), booster, named)
    with pytest.raises(bc.ParameterError, match="5 different names"):
        bc.from_lightgbm(booster, feature_names=names[1:])


def test_nodes_and_importance_are_lightgbms():
    booster = train(*models.awkward(), dataset={"categorical_feature": [4]})
    model = bc.from_lightgbm(booster)
    for kind in ("gain", "split"):
        theirs, ours = booster.feature_importance(kind), model.feature_importance(kind)
        np.testing.assert_allclose([ours[f"f{i}"] for i in range(5)], theirs / theirs.sum(), 1e-5)
    ours, theirs = model.trees().to_pandas(), booster.trees_to_dataframe()
    assert sorted(
        zip(ours.tree, ours.depth + 1, ours.rows, ours.value.round(9), strict=True)
    ) == sorted(
        zip(
            theirs.tree_index,
            theirs.node_depth,
            theirs["count"],
            theirs.value.round(9),
            strict=True,
        )
    )


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_estimators_give_their_best_iteration_and_labels(tmp_path):
    data, target = tables.numeric("multiclass")
    labels = np.array(["low", "mid", "high"])[target]
    estimator = lgb.LGBMClassifier(learning_rate=0.5, verbose=-1, n_jobs=1)
    with pytest.raises(bc.ParameterError, match="fitted"):
        bc.from_lightgbm(estimator)
    stop = [lgb.early_stopping(3, verbose=False)]
    estimator.fit(data[:500], labels[:500], eval_set=[(data[500:], labels[500:])], callbacks=stop)
    bc.from_lightgbm(estimator).save(tmp_path / "model.bcm")
    model = bc.load(tmp_path / "model.bcm")
    assert model.n_estimators_ == estimator.best_iteration_ < 100
    np.testing.assert_array_equal(model.predict_class(data), estimator.predict(data))

    booster = train(data, target)
    booster.best_iteration = 2
    assert_matches(bc.from_lightgbm(booster), booster, data)


def test_labels_that_are_dates_become_text(tmp_path):
    data, target = tables.numeric("binary")
    days = np.array(["2024-01-01", "2023-05-06"], "M8[D]")[target]
    estimator = lgb.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1).fit(data, days)
    bc.from_lightgbm(estimator).save(tmp_path / "model.bcm")
    found = bc.load(tmp_path / "model.bcm").predict_class(data)
    np.testing.assert_array_equal(found, estimator.predict(data).astype(str))


def test_a_file_with_either_line_ending_needs_no_lightgbm(tmp_path, run_python):
    data, signal = models.frame()
    booster = train(data, signal)
    for name, ending in {"unix": "\n", "windows": "\r\n"}.items():
        (tmp_path / name).write_text(booster.model_to_string(), newline=ending)
        assert_matches(bc.from_lightgbm(tmp_path / name), booster, data)
    code = """
        import sys, boostcore
        boostcore.from_lightgbm(sys.argv[1])
        print({"lightgbm", "onnx", "pandas"} & set(sys.modules))
    """
    assert run_python(code, tmp_path / "windows") == "set()"


def test_training_goes_on_from_an_imported_model():
    data, signal = models.awkward()
    booster = train(data, signal, 6, {"categorical_feature": [4]}, zero_as_missing=True)
    model = bc.Booster(n_estimators=5).fit(data, signal, init_model=bc.from_lightgbm(booster))
    probes = models.with_edges(data)
    assert_close(model.predict(probes, n_estimators=6), booster.predict(probes))
    assert model.evaluate(data, signal)["rmse"] < 0.9 * np.std(signal - booster.predict(data))
    with pytest.raises(bc.ParameterError, match="link"):
        bc.Booster().fit(
            data, signal, init_model=bc.from_lightgbm(train(data, signal, reg_sqrt=True))
        )


def test_linear_trees_are_refused():
    with pytest.raises(bc.ModelFileError, match="linear trees"):
        bc.from_lightgbm(train(*tables.numeric(), linear_tree=True))


def test_shap_values_are_lightgbms():
    data, signal = models.awkward()
    booster = train(data, signal, 10, {"categorical_feature": [4]}, zero_as_missing=True)
    probes = models.with_edges(data[:200])
    explained = bc.from_lightgbm(booster).shap_values(probes)
    ours = np.column_stack([explained.values, explained.base_values])
    assert_close(ours, booster.predict(probes, pred_contrib=True))
