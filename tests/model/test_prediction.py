"""Predictions, importance and `trees()` tell the same story."""

import collections

import numpy as np
import pyarrow as pa
import pytest

from boostcore._data.levels import FEWEST_ROWS
from tests.reference import losses
from tests.reference.routing import visits
from tests.tables import fit, mixed, mixed_columns, numeric, splits

SHAPES = {
    "plain": {},
    "wide bins": {"max_bin": 3000},
    "large trees": {"num_leaves": 700, "min_child_samples": 1, "n_estimators": 2},
    "many thresholds": {"max_bin": 3000, "num_leaves": None, "min_child_samples": 1},
    "sampled": {"sampling": "goss"},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_predictions_follow_a_walk_of_the_trees(objective, shape):
    (train, target), (fresh, _) = mixed_columns(objective), mixed_columns(rows=700, seed=1)
    settings = {"n_estimators": 3, "target_statistics": "none"} | SHAPES[shape]
    model = fit(pa.table(train), target, objective=objective, **settings)
    nodes = model.trees().to_pylist()
    rows_by_level = collections.Counter(train["280 levels"])

    def walk(table):
        with_bins = [
            level if rows_by_level[level] >= FEWEST_ROWS else None for level in table["280 levels"]
        ]
        return visits(nodes, table | {"280 levels": np.array(with_bins, object)})

    assert all(node["rows"] == len(rows) for node, rows in walk(train))

    fresh["plain 0"][::9], fresh["plain 1"][::11], fresh["3 levels"][::7] = np.nan, np.inf, None
    at_thresholds = [node["threshold"] for node in nodes if node["feature"] == "plain 2"][:700]
    fresh["plain 2"][: len(at_thresholds)] = at_thresholds
    scores = np.tile(model.base_score_[:, None], 700)
    leaves = np.full((700, nodes[-1]["tree"] + 1), -1)
    for node, rows in walk(fresh):
        if node["feature"] is None:
            scores[node["output"], rows] += node["value"]
            leaves[rows, node["tree"]] = node["leaf"]
    np.testing.assert_array_equal(model.predict_raw(pa.table(fresh)), np.squeeze(scores.T))
    np.testing.assert_array_equal(model.predict_leaf(pa.table(fresh)), leaves)
    assert shape != "large trees" or objective != "squared_error" or leaves.max() > 255


@pytest.mark.parametrize("objective", ["binary", "multiclass"])
def test_probabilities_and_classes_follow_from_raw_scores(objective):
    features, target = numeric(objective)
    model = fit(features, np.array(["z", "m", "a"])[target])
    chances = np.squeeze(losses.probabilities(np.atleast_2d(model.predict_raw(features).T)).T)
    by_class = chances if objective == "multiclass" else np.c_[1 - chances, chances]
    np.testing.assert_allclose(model.predict(features), chances)
    np.testing.assert_allclose(model.predict_proba(features), by_class)
    np.testing.assert_array_equal(model.predict_class(features), model.classes_[by_class.argmax(1)])
    assert model.classes_.tolist() == sorted(model.classes_)


@pytest.mark.parametrize(
    "call", ["predict", "predict_raw", "predict_leaf", "predict_class", "predict_proba"]
)
def test_the_first_rounds_are_a_shorter_fit_and_no_rows_give_no_predictions(call):
    features, target = numeric("multiclass")
    long, short = (
        getattr(fit(features, target, objective="multiclass", n_estimators=rounds), call)
        for rounds in (6, 2)
    )
    np.testing.assert_array_equal(long(features, n_estimators=2), short(features))
    assert long(features[:0]).shape == (0, *long(features).shape[1:])


def test_no_rounds_give_the_best_constant():
    features, target = numeric()
    model = fit(features, target)
    np.testing.assert_allclose(model.predict(features, n_estimators=0), target.mean())


def test_a_row_alone_scores_as_it_does_in_its_table(objective):
    table, target = mixed(objective)
    model = fit(table, target, objective=objective)
    alone = np.concatenate([model.predict(row) for row in table[:10].to_pylist()])
    np.testing.assert_array_equal(alone, model.predict(table)[:10])


@pytest.mark.parametrize(("kind", "field"), [("gain", "gain"), ("cover", "cover"), ("split", None)])
def test_importance_is_each_features_share_of_the_splits(kind, field):
    table, target = mixed("binary")
    model = fit(table.append_column("constant", [np.ones(len(table))]), target)
    totals = collections.Counter(dict.fromkeys(model.feature_names_, 0))
    for node in splits(model):
        totals[node["feature"]] += node[field] if field else 1
    shares = model.feature_importance(kind)
    assert shares == pytest.approx({name: own / totals.total() for name, own in totals.items()})
    assert list(shares.values()) == sorted(shares.values(), reverse=True)
    assert shares["constant"] == 0


def test_the_nodes_of_a_worked_example():
    table = pa.table({"x": np.repeat([1.0, 2.0, 4.0], [30, 30, 40])})
    target = np.repeat([0.0, 1.0, 10.5], [30, 30, 40])
    model = fit(table, target, n_estimators=1, learning_rate=0.5, reg_lambda=0)
    expected = {
        "node": [0, 1, 2, 3, 4],
        "depth": [0, 1, 1, 2, 2],
        "threshold": [3, 1.5, None, None, None],
        "missing_left": [True, False, None, None, None],
        "left": [1, 3, None, None, None],
        "leaf": [None, None, 1, 0, 2],
        "rows": [100, 60, 40, 30, 30],
        "cover": [100, 60, 40, 30, 30],
        "gain": [pytest.approx(2400), pytest.approx(15), None, None, None],
        "value": pytest.approx([0, -2, 3, -2.25, -1.75], abs=1e-6),
    }
    assert model.trees().select(list(expected)).to_pydict() == expected
    assert model.base_score_.tolist() == [4.5]
