"""The Regularized Greedy Forest."""

import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import boostcore as bc
from boostcore.cli import main
from tests.reference import greedy, losses
from tests.tables import assert_same_model, category, mixed, numeric, sparse, target_from


def forest(objective="squared_error", **parameters):
    settings = {"max_leaves": 90, "leaves_per_round": 30} | parameters
    return bc.GreedyForest(objective=objective, **settings)


def leaves_of(model):
    nodes = model.trees().to_pandas()
    return nodes[nodes.leaf.notna()]


def small_table(objective, rows=200):
    rng = np.random.default_rng(3)
    features, signal = numeric(rows=rows, columns=3)
    kind, effect = category(rng, rows, 3)
    features[rng.random(rows) < 0.15, 1] = np.nan
    table = dict(zip("abc", features.T, strict=True)) | {"kind": kind}
    weights = rng.uniform(0.5, 1.5, rows)
    return table, target_from(signal + effect, objective), weights / weights.mean()


@pytest.mark.parametrize(
    ("objective", "penalty"),
    [("squared_error", 30), ("squared_error", 0.2), ("binary", 6), ("binary", 1)],
)
def test_steps_match_the_reference(objective, penalty):
    table, target, weights = small_table(objective)
    model = forest(
        objective,
        max_leaves=45,
        leaves_per_round=12,
        reg_lambda=penalty,
        refit_passes=300,
        min_child_samples=5,
    ).fit(table, target, weight=weights)
    sizes, scores = greedy.grow(
        table, greedy.Objective(objective, target, weights, penalty), 45, 12, 5
    )
    assert len(sizes) > 1 and max(sizes) > 2
    assert leaves_of(model).groupby("tree").size().tolist() == sizes
    assert_allclose(model.predict_raw(table), scores, atol=1e-4)


@pytest.mark.parametrize("objective", ["squared_error", "binary"])
def test_leaves_reach_the_ridge_solution(objective):
    data, target = mixed(objective, 1000)
    weights = np.random.default_rng(0).uniform(0.2, 3, 1000)
    model = forest(objective, reg_lambda=20, refit_passes=200).fit(data, target, weight=weights)
    leaves = [own == leaf for own in model.predict_leaf(data).T for leaf in np.unique(own)]
    best = greedy.Objective(objective, target, weights / weights.mean(), 20).best_scores(leaves)
    assert len(leaves) == 90
    assert_allclose(model.predict_raw(data), best, atol=1e-4)


def test_all_classes_leaves_reach_the_optimum_together():
    data, target = mixed("multiclass", 1000)
    model = forest("multiclass", reg_lambda=5, refit_passes=200).fit(data, target)
    gradients = losses.probabilities(model.predict_raw(data).T).T - np.eye(3)[target]
    numbers, leaves = model.predict_leaf(data), leaves_of(model).query("depth > 0")
    assert leaves.groupby("output").size().between(89, 90).tolist() == [True] * 3
    for leaf in leaves.itertuples():
        slope = gradients[numbers[:, leaf.tree] == leaf.leaf, leaf.output].sum()
        assert slope + 5 * leaf.value == pytest.approx(0, abs=1e-3)


def test_defaults_rival_the_booster_and_can_be_passed_back(objective):
    data, target = numeric(objective, 3000)
    train, later = (data[:1000], target[:1000]), (data[1000:], target[1000:])
    model, booster = (own(objective=objective).fit(*train) for own in (bc.GreedyForest, bc.Booster))
    ((metric, loss),) = model.evaluate(*later).items()
    assert loss < 1.1 * booster.evaluate(*later)[metric]
    assert_same_model(model, bc.GreedyForest(**model.params_).fit(*train), data)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_targets_scale_changes_nothing_else(scale):
    data, target = numeric()
    plain, scaled = (forest().fit(data, target * own).predict(data) for own in (1, scale))
    assert_allclose(scaled / scale, plain, atol=1e-4)


def test_early_stopping_keeps_the_best_forest_as_it_was(objective):
    data, target = numeric(objective, 600)
    train, valid = (data[:300], target[:300]), (data[300:], target[300:])
    settings = {"max_leaves": 3000, "reg_lambda": 1}
    model = forest(objective, early_stopping_rounds=3, **settings).fit(*train, valid=valid)
    ((metric, curve),) = model.history_.items()
    best = np.argmin(curve)
    assert len(curve) == best + 4
    assert model.best_score_ == curve[best] == pytest.approx(model.evaluate(*valid)[metric])
    stopped = forest(objective, **settings).fit(*train, callbacks=lambda index, _: index == best)
    assert_same_model(model, stopped, data)


@pytest.mark.parametrize("estimator", [bc.GreedyForest, bc.Booster, bc.Forest, bc.AdaBoost])
def test_a_model_with_no_split_still_has_a_best_score(estimator):
    data, target = np.ones((100, 2)), np.arange(100) / 7
    with pytest.warns(UserWarning, match="constant"):
        model = estimator().fit(data, target, valid=(data, target + 1))
    assert model.best_score_ == pytest.approx(model.evaluate(data, target + 1)["rmse"])


def test_held_out_rows_teach_nothing():
    data, target = numeric()
    spoilt = np.where(np.arange(1000) < 800, target, target[::-1])
    model = forest(
        leaves_per_round=90, reg_lambda=30, early_stopping_rounds=1, validation_fraction=0.2
    )
    first, second = (
        model.fit(data, own, time=np.arange(1000)).predict(data) for own in (target, spoilt)
    )
    assert_array_equal(first, second)


def test_an_interrupt_or_the_clock_keeps_the_rounds_so_far():
    def interrupt(index, metrics):
        raise KeyboardInterrupt

    data, target = numeric()
    interrupted = forest()
    with pytest.raises(KeyboardInterrupt):
        interrupted.fit(data, target, callbacks=interrupt)
    assert 30 <= len(leaves_of(interrupted)) < 60
    assert_same_model(interrupted, forest(time_limit=1e-9).fit(data, target), data)


@pytest.mark.parametrize("make_table", [mixed, sparse])
def test_threads_and_instruction_sets_change_nothing(objective, make_table, use_instruction_set):
    data, target = make_table(objective, 13_000)
    settings = {"max_leaves": 40, "leaves_per_round": 10, "early_stopping_rounds": 2}
    plain = forest(objective, n_jobs=1, **settings).fit(data, target)
    for threads, isa in enumerate(bc.build_info()["supported_isas"], 2):
        use_instruction_set(isa)
        model = forest(objective, n_jobs=threads, **settings).fit(data, target)
        assert_same_model(plain, model, data)
        assert model.history_ == plain.history_


def test_sparse_input_is_read_as_dense():
    data, target = sparse()
    assert_same_model(forest().fit(data, target), forest().fit(data.toarray(), target), data)


def test_limits_on_a_tree_hold():
    leaves = leaves_of(forest(reg_lambda=1, max_depth=2, min_child_samples=70).fit(*numeric()))
    assert leaves.depth.max() == 2 and leaves.rows.min() >= 70


def test_a_tree_too_large_to_replay():
    position = np.arange(4000.0)
    data, target = {"position": position}, position // 10
    model = forest(max_leaves=400, reg_lambda=1e-6, max_bin=4000, min_child_samples=1)
    model.fit(data, target)
    assert leaves_of(model).groupby("tree").size().max() > 256
    assert np.abs(model.predict(data) - target).mean() < 0.5


def test_it_is_an_ordinary_sum_of_trees(objective, tmp_path):
    data, target = mixed(objective, 1000)
    model = forest(objective).fit(data, target)
    model.save(tmp_path / "model")
    for copy in (bc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is bc.GreedyForest
        assert_same_model(model, copy, data)
    shap = model.shap_values(data)
    assert_allclose(shap.values.sum(axis=1) + shap.base_values, model.predict_raw(data), atol=1e-9)
    assert model.feature_importance()["plain 0"] > 0.1 > model.feature_importance()["plain 3"]
    assert_allclose(model.predict(data.to_pylist()[0]), model.predict(data)[:1])


def test_exports_predict_alike(objective, tmp_path):
    data, target = numeric(objective)
    model = forest(objective).fit(data, target)
    model.export(tmp_path / "model.txt", format="lightgbm")
    assert_allclose(bc.from_lightgbm(tmp_path / "model.txt").predict(data), model.predict(data))
    model.export(tmp_path / "model.onnx", format="onnx")
    session = pytest.importorskip("onnxruntime").InferenceSession(tmp_path / "model.onnx")
    assert_allclose(session.run(["prediction"], {"input": data})[0], model.predict(data))


def test_cross_validation(objective):
    data, target = numeric(objective)
    found = bc.cross_validate(forest(objective), data, target, folds=2)
    by_fold = np.array([own.predict(data) for own in found.models])
    assert np.isclose(by_fold, found.predictions).any(axis=0).all()


def test_the_command_line(tmp_path):
    data, target = mixed(rows=500)
    pq.write_table(data.append_column("y", pa.array(target)), tmp_path / "table.parquet")
    flags = ["--method=greedyforest", "--target=y", "--max-leaves=90", "--leaves-per-round=30"]
    main(["train", str(tmp_path / "table.parquet"), *flags, "-o", str(tmp_path / "model")])
    assert_same_model(bc.load(tmp_path / "model"), forest().fit(data, target), data)


@pytest.mark.parametrize("objective", ["squared_error", "multiclass"])
def test_with_nothing_to_split_it_is_a_constant(objective):
    data, target = np.ones((30, 2)), np.arange(30) % 3
    with pytest.warns(UserWarning, match="every feature is constant"):
        model = forest(objective).fit(data, target)
    assert_allclose(model.predict(data), 1 if objective == "squared_error" else 1 / 3)


def test_what_would_have_no_effect_is_refused():
    data, target = numeric()
    with pytest.raises(bc.ParameterError, match="leave max_leaves at 'auto'"):
        forest(validation_fraction=0.2)
    with pytest.raises(bc.ParameterError, match="offset= is for a Booster, not a GreedyForest"):
        forest().fit(data, target, offset=target)
