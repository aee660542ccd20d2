import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn import ensemble

import boostcore as bc
from tests.reference import impurity, routing
from tests.tables import assert_same_model, mixed, mixed_columns, numeric, sparse, splits

close = np.testing.assert_allclose
ONE_TREE = {"n_estimators": 1, "bootstrap": False, "colsample_bynode": 1}


def by_tree(model):
    trees = {}
    for node in model.trees().to_pylist():
        trees.setdefault(node["tree"], []).append(node)
    return list(trees.values())


@pytest.mark.parametrize("min_rows", [1, 7])
@pytest.mark.parametrize("rows", [300, 5000])
def test_every_split_is_the_best_and_every_leaf_is_its_rows_mean(objective, min_rows, rows):
    columns, target = mixed_columns(objective, rows)
    columns = {
        name: columns[name] for name in ("plain 0", "plain 1", "gaps", "small 5", "3 levels")
    }
    columns = {name: own if own.dtype == object else own.round(1) for name, own in columns.items()}
    weights = np.random.default_rng(0).uniform(0.5, 1.5, rows)
    weights /= weights.mean()
    model = bc.Forest(
        objective=objective,
        **ONE_TREE,
        min_child_samples=min_rows,
        max_depth=None if rows < 1000 else 3,
    )
    model.fit(pa.table(columns), target, weight=weights)
    kind, predictions = (
        "variance" if objective == "squared_error" else "gini",
        model.predict(pa.table(columns)),
    )
    for node, own in routing.visits(by_tree(model)[0], columns):
        # With three classes, the levels' order is a heuristic.
        tried = [
            column[own]
            for name, column in columns.items()
            if (objective, name) != ("multiclass", "3 levels")
        ]
        best = impurity.best_gain(kind, tried, target[own], weights[own], min_rows)
        assert (node["rows"], node["cover"]) == (len(own), pytest.approx(weights[own].sum()))
        if node["feature"] is not None:
            assert node["gain"] == pytest.approx(best, rel=1e-5, abs=1e-9) or (
                objective == "multiclass" and node["gain"] > best
            )
            continue
        assert best < 0 or not np.ptp(target[own]) or node["depth"] == model.max_depth
        values = np.eye(3)[target[own]] if objective == "multiclass" else target[own]
        close(predictions[own[0]], np.average(values, 0, weights[own]), atol=1e-12)


@pytest.mark.parametrize("extra_trees", [False, True])
def test_a_full_tree_recalls_every_row(objective, extra_trees):
    table, target = mixed(objective, rows=6000)
    model = bc.Forest(
        objective=objective,
        **ONE_TREE | {"colsample_bynode": 0.1},
        extra_trees=extra_trees,
        max_bin=2000,
    )
    model.fit(table, target)
    close(
        model.predict(table) if objective == "squared_error" else model.predict_class(table),
        target,
        atol=1e-12,
    )


def test_deep_trees_route_rows_as_their_table_says():
    (table, target), (columns, _) = mixed(), mixed_columns(seed=7)
    del columns["280 levels"]
    model = bc.Forest(n_estimators=2).fit(table, target, ignore="280 levels")
    leaves = model.predict_leaf(pa.table(columns))
    for number, nodes in enumerate(by_tree(model)):
        assert len(nodes) > 1000
        for node, rows in routing.visits(nodes, columns):
            assert node["leaf"] is None or (leaves[rows, number] == node["leaf"]).all()


def test_a_pure_node_never_splits_and_a_first_split_need_not_gain():
    grid = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
    features = np.column_stack([grid, np.repeat(np.arange(50), 4)])
    target = 1e9 + 0.1 * (grid[:, 0] != grid[:, 1])
    model = bc.Forest(**ONE_TREE).fit(grid, target)
    assert len(splits(model)) == 3
    np.testing.assert_array_equal(model.predict(grid), target)
    assert len(splits(bc.Forest(**ONE_TREE).fit(features, 1e9 + 0.1 * grid[:, 0]))) == 1


@pytest.mark.parametrize(
    ("options", "distinct", "drawn"),
    [
        ({}, 0.632, 1),
        ({"subsample": 0.5}, 0.393, 0.5),
        ({"bootstrap": False, "subsample": 0.3}, 0.3, 0.3),
        ({"extra_trees": True}, 1, 1),
    ],
)
def test_each_tree_draws_its_rows(options, distinct, drawn):
    roots = [
        tree[0]
        for tree in by_tree(
            bc.Forest(n_estimators=9, max_depth=1, **options).fit(*numeric(rows=4000))
        )
    ]
    assert {root["cover"] for root in roots} == {4000 * drawn}
    assert np.mean([root["rows"] for root in roots]) == pytest.approx(4000 * distinct, rel=0.02)


def test_subspaces_draw_features_per_tree_and_forests_per_node():
    data = numeric(columns=12)
    patches = bc.Forest(n_estimators=6, colsample_bytree=0.25, colsample_bynode=1).fit(*data)
    used = [frozenset(node["feature"] for node in tree) - {None} for tree in by_tree(patches)]
    assert set(map(len, used)) == {3}
    assert len(set(used)) > 3
    roots = [
        tree[0]["feature"] for tree in by_tree(bc.Forest(n_estimators=200, max_depth=1).fit(*data))
    ]
    assert roots.count("f0") / 200 == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.parametrize("objective", ["binary", "multiclass"])
def test_soft_voting_averages_and_hard_voting_counts(objective):
    features, target = numeric(objective)
    options = {"objective": objective, "n_estimators": 7, "max_depth": 3}
    soft, hard = (
        bc.Forest(**options, voting=own).fit(features, target) for own in ("soft", "hard")
    )
    totals = [count * soft.predict_proba(features, n_estimators=count) for count in range(1, 8)]
    each = np.diff([0 * totals[0], *totals], axis=0)
    close(each.sum(axis=2), 1)
    close(
        hard.predict_proba(features),
        np.eye(each.shape[2])[each.round(9).argmax(axis=2)].mean(axis=0),
        atol=1e-12,
    )


def test_out_of_bag_predictions_never_see_their_own_row(objective, tmp_path):
    (features, target), test = numeric(objective, rows=2000), numeric(objective, rows=4000, seed=1)
    weight = np.arange(2000) > 0
    model = bc.Forest(objective=objective, oob_score=True).fit(features, target, weight=weight)
    assert np.isnan(model.oob_prediction_[0]).all() and np.isfinite(model.oob_prediction_[1:]).all()
    model.metric = "r2" if objective == "squared_error" else "accuracy"
    assert model.oob_score_ == pytest.approx(model.evaluate(*test)[model.metric], abs=0.04)
    target[5] = target.max() if target[5] == target.min() else target.min()
    changed = bc.Forest(objective=objective, oob_score=True).fit(features, target, weight=weight)
    np.testing.assert_array_equal(changed.oob_prediction_[5], model.oob_prediction_[5])
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        bc.load(tmp_path / "model").oob_prediction_, model.oob_prediction_
    )


@pytest.mark.parametrize("extra_trees", [False, True])
def test_accuracy_is_scikit_learns(objective, extra_trees):
    train, test = numeric(objective, rows=3000), numeric(objective, rows=6000, seed=1)
    is_quantity = objective == "squared_error"
    peer = getattr(
        ensemble,
        ("ExtraTrees" if extra_trees else "RandomForest")
        + ("Regressor" if is_quantity else "Classifier"),
    )
    theirs = peer(50, max_features=0.4, random_state=0).fit(*train).score(*test)
    metric = "r2" if is_quantity else "accuracy"
    model = bc.Forest(
        objective=objective,
        n_estimators=50,
        colsample_bynode=0.4,
        extra_trees=extra_trees,
        metric=metric,
    )
    assert model.fit(*train).evaluate(*test)[metric] > theirs - 0.01


@pytest.mark.parametrize(
    "options",
    [{}, {"extra_trees": True}, {"n_estimators": 1, "colsample_bynode": 1}, {"num_leaves": 40}],
)
def test_the_same_forest_on_any_threads_and_after_saving(
    objective, options, tmp_path, use_instruction_set
):
    table, target = mixed(objective, rows=5000)
    options = {"objective": objective, "n_estimators": 3} | options
    model = bc.Forest(**options, n_jobs=3).fit(table, target)
    model.save(tmp_path / "model")
    assert type(bc.load(tmp_path / "model")) is bc.Forest
    use_instruction_set("portable")
    others = (
        bc.Forest(**options, n_jobs=1).fit(table, target),
        bc.Forest(**model.params_).fit(table, target),
    )
    for other in (*others, bc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same_model(model, other, table)
    assert max(map(len, by_tree(model))) == 79 or "num_leaves" not in options


def test_sparse_input_gives_the_dense_forest(objective):
    matrix, target = sparse(objective)
    first, second = (
        bc.Forest(objective=objective, n_estimators=3).fit(own, target)
        for own in (matrix, matrix.toarray())
    )
    assert_same_model(first, second, matrix)


def test_a_category_of_ids_does_not_crowd_out_the_signal():
    rng, (features, target) = np.random.default_rng(0), numeric(rows=8000)
    table = pa.table({"x": features[:, 0], "id": rng.integers(200, size=8000).astype(str)})
    model = bc.Forest(n_estimators=20, colsample_bynode=1, min_child_samples=20).fit(table, target)
    assert model.feature_importance()["id"] < 0.05


def test_validation_callbacks_and_cross_validation(objective):
    (table, target), valid = mixed(objective), mixed(objective, seed=3)
    model = bc.Forest(objective=objective).fit(
        table, target, valid=valid, callbacks=lambda index, _: index == 4
    )
    assert model.n_estimators_ == 5
    assert [model.best_score_] == list(model.evaluate(*valid).values())
    result = bc.cross_validate(
        bc.Forest(objective=objective, n_estimators=3),
        table,
        target,
        [(range(2000), range(2000, 3000))],
    )
    np.testing.assert_array_equal(result.predictions[2000:], result.models[0].predict(table[2000:]))


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"voting": "hard"}, {}, "needs classes"),
        ({"oob_score": True, "bootstrap": False}, {}, "needs rows left out"),
        ({}, {"offset": 0}, "offset= is for a Booster"),
        ({}, {"init_model": "model.bcm"}, "init_model= is for a Booster"),
        ({"learning_rate": 0.1}, {}, "no parameter 'learning_rate'"),
    ],
)
def test_what_a_forest_cannot_use_is_an_error(options, arguments, message):
    with pytest.raises(bc.ParameterError, match=message):
        bc.Forest(**options).fit(*numeric(), **arguments)


@pytest.mark.parametrize("call", ["evaluate", "permutation_importance"])
def test_no_call_takes_an_offset(call):
    data, target = numeric()
    model = bc.Forest(n_estimators=2).fit(data, target)
    with pytest.raises(bc.ParameterError, match="offset= is for a Booster, not a Forest"):
        getattr(model, call)(data, target, offset=target)
