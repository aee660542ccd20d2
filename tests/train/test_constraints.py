"""Monotone and interaction constraints hold with every loss, with gaps and with sampling."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import LOSSES, fit, for_loss, numeric, splits

SAMPLERS = [
    {},
    {"sampling": "goss"},
    {"sampling": "mvs"},
    {"sampling": "uniform", "subsample": 0.3},
]


def wavy(seed, rows=2000):
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((rows, 4))
    signal = np.sin(3 * features).sum(1) + features[:, 0] * features[:, 2] - features[:, 1]
    features[rng.random(features.shape) < 0.15] = np.nan
    return features, signal + 3 * np.isnan(features[:, 0]) + rng.standard_normal(rows)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("seed", range(len(SAMPLERS)))
def test_scores_are_monotone_across_every_threshold(name, seed):
    features, signal = wavy(seed)
    target, options = for_loss(name, signal)
    options |= (
        SAMPLERS[seed]
        | [{}, {"reg_alpha": 2}, {"grow_policy": "depthwise"}, {"max_delta_step": 0.2}][seed]
    )
    model = fit(features, target, **options, monotone_constraints={0: 1, 1: -1})
    for column, sign in ((0, 1), (1, -1)):
        thresholds = [
            node["threshold"] for node in splits(model) if node["feature"] == f"f{column}"
        ]
        grid = np.unique([*thresholds, np.inf, -np.inf])
        rows = np.repeat(features[:60], len(grid), axis=0)
        rows[:, column] = np.tile(grid, 60)
        rises = sign * np.diff(model.predict_raw(rows).reshape(60, len(grid), -1), axis=1)
        assert rises.min() >= 0
        assert column == 0 or rises.max() > 0


def test_several_quantiles_stay_monotone_when_uncrossed():
    features, target = wavy(0)
    model = fit(features, target, quantiles=[0.4, 0.5, 0.6], monotone_constraints=[0, -1, 0, 0])
    rows = np.repeat(features[:30], 200, axis=0)
    rows[:, 1] = np.tile(np.linspace(-4, 4, 200), 30)
    assert np.diff(model.predict(rows).reshape(30, 200, 3), axis=1).max() <= 0


@pytest.mark.parametrize("sign", [1, -1])
def test_missing_values_are_free_of_the_order(sign):
    values = np.tile([1.0, 2.0, np.nan], 200)[:, None]
    model = fit(values, np.isnan(values[:, 0]) * 2.5, monotone_constraints=[sign], n_estimators=40)
    np.testing.assert_allclose(model.predict(values[:3]), [0, 0, 2.5], atol=0.01)


def test_a_true_constraint_costs_no_accuracy():
    (features, target), test = numeric(rows=3000), numeric(rows=3000, seed=1)
    free, bound = (
        fit(features, target, n_estimators=40, monotone_constraints=own) for own in (None, {0: 1})
    )
    assert bound.evaluate(*test)["rmse"] < 1.03 * free.evaluate(*test)["rmse"]


@pytest.mark.parametrize("count", [5, 300])
def test_an_ordered_category_is_monotone_in_its_declared_order(count, tmp_path):
    rng = np.random.default_rng(0)
    levels = [f"size {number}" for number in rng.permutation(count)]
    codes = rng.integers(-1, count, size=8000)
    frame = pd.DataFrame({"size": pd.Categorical.from_codes(codes, levels, ordered=True)})
    frame["colour"] = rng.choice(list("abcdef"), len(frame))
    frame["y"] = 0.5 + codes / count * 5 + 2 * (codes % 2) + (frame["colour"] > "c")
    model = bc.Booster(monotone_constraints={"size": 1}).fit(frame, "y", valid=frame)
    model.save(tmp_path / "model")
    scores = bc.load(tmp_path / "model").predict(
        pa.table({"size": levels, "colour": ["a"] * count})
    )
    assert np.diff(scores).min() >= 0
    assert scores[-1] - scores[0] > 3
    assert model.evaluate(frame) == {"rmse": model.best_score_}
    with pytest.raises(bc.ParameterError, match=r"'colour'.*no one order"):
        bc.Booster(monotone_constraints={"colour": 1}).fit(frame, "y")


def paths(model):
    """The features above each leaf."""
    above = {}
    for node in model.trees().to_pylist():
        own = above.get((node["tree"], node["node"]), frozenset())
        if node["feature"] is None:
            yield own
            continue
        for child in (node["left"], node["right"]):
            above[node["tree"], child] = own | {node["feature"]}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("seed", range(len(SAMPLERS)))
def test_a_path_stays_within_one_set(name, seed):
    features, signal = wavy(seed)
    target, options = for_loss(name, signal)
    options |= SAMPLERS[seed] | {"colsample_bynode": 0.5 if seed % 2 else 1}
    sets = [[0, 2], *[[0]] * 9, [1, 2]]
    found = set(paths(fit(features, target, **options, interaction_constraints=sets)))
    assert all(path <= {"f0", "f2"} or path <= {"f1", "f2"} or path == {"f3"} for path in found)
    assert any(len(path) == 2 for path in found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone_constraints": {"f9": 1}}, "'f9', which is not a feature"),
        ({"monotone_constraints": [1, 0]}, "2 entries for 5 features"),
        ({"monotone_constraints": {0: 2}}, "from -1 to 1"),
        ({"interaction_constraints": [[0, 7]]}, "7, which is not a feature"),
        ({"interaction_constraints": ["f0", "f1"]}, "list of lists"),
    ],
)
def test_a_wrong_constraint_is_an_error(options, message):
    with pytest.raises(bc.ParameterError, match=message):
        fit(*numeric(), **options)


def test_each_depth_draws_its_own_columns():
    model = fit(*numeric(columns=12), colsample_bylevel=0.25)
    by_level = {}
    for node in splits(model):
        by_level.setdefault((node["tree"], node["depth"]), set()).add(node["feature"])
    assert max(map(len, by_level.values())) == 3
    assert len({node["feature"] for node in splits(model) if node["tree"] == 0}) > 3
