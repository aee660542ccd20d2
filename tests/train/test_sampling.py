"""Samples of rows and of columns."""

import collections

import numpy as np
import pytest

from boostcore import _core
from boostcore._data.dataset import Dataset
from tests.tables import fit, numeric, splits

ROWS = 8000
SAMPLERS = {
    "uniform": {"sampling": "uniform", "subsample": 0.3},
    "goss": {"sampling": "goss", "top_rate": 0.2, "other_rate": 0.1},
    "mvs": {"sampling": "mvs", "subsample": 0.3},
}


@pytest.fixture(params=SAMPLERS)
def sampler(request):
    return SAMPLERS[request.param]


@pytest.fixture
def outcomes(monkeypatch):
    """Collects, for each tree, how many rows shaped it and what it gained on those."""
    collected, make_learner = [], _core.Learner

    class Watched:
        def __init__(self, *arguments, **keywords):
            self._learner = make_learner(*arguments, **keywords)

        def __getattr__(self, name):
            return getattr(self._learner, name)

        def boost(self, *arguments, **keywords):
            trees = self._learner.boost(*arguments, **keywords)
            collected.extend(tree[2:4] for tree in trees)
            return trees

    monkeypatch.setattr(_core, "Learner", Watched)
    return collected


def one_split_table(objective):
    """Sorted by its one flag, with skewed gradients and unequal hessians."""
    rng = np.random.default_rng(0)
    flag = np.arange(ROWS) < ROWS // 4
    noisy = flag + rng.exponential(size=ROWS)
    target = noisy if objective == "squared_error" else noisy > 1.5
    return Dataset(flag[:, None], target, weight=rng.uniform(1, 3, ROWS))


@pytest.mark.parametrize("objective", ["squared_error", "binary"])
def test_sampled_sums_are_unbiased_and_so_are_leaves(sampler, objective, outcomes):
    # A gain is G^2 / H, so it shows a bias in the sums of either.
    data = one_split_table(objective)
    exact = fit(data, n_estimators=1).trees()
    outcomes.clear()
    trees = [fit(data, n_estimators=1, random_state=seed, **sampler).trees() for seed in range(150)]
    if sampler["sampling"] == "goss":
        values = np.array([tree["value"] for tree in trees])
        assert values.std(axis=0)[1:].min() > 0
        np.testing.assert_allclose(values.mean(axis=0), exact["value"], atol=0.003)
    else:
        assert all(tree.equals(exact) for tree in trees)
    ratios = np.array(outcomes)[:, 1] / exact["gain"][0].as_py()
    assert ratios.std() > 0.005
    assert ratios.mean() == pytest.approx(1, abs=0.03)


def test_the_share_of_rows_is_as_asked_in_every_round(sampler, objective, outcomes):
    fit(*numeric(objective, ROWS), objective=objective, n_estimators=12, **sampler)
    counts = np.array(outcomes)[:, 0]
    np.testing.assert_allclose(counts / ROWS, 0.3, atol=0.03)
    assert len(set(counts)) > len(counts) / 2, "each round must draw afresh"


def test_held_out_rows_are_never_drawn(sampler, outcomes):
    fit(*numeric(rows=ROWS), early_stopping_rounds=3, validation_fraction=0.5, **sampler)
    np.testing.assert_allclose(np.array(outcomes)[:, 0] / ROWS, 0.15, atol=0.02)


def test_subsample_alone_means_uniform(outcomes):
    model = fit(*numeric(rows=ROWS), sampling="auto", subsample=0.5)
    assert model.params_["sampling"] == "uniform"
    np.testing.assert_allclose(np.array(outcomes)[:, 0] / ROWS, 0.5, atol=0.03)


def test_sampling_costs_little_accuracy_on_a_noisy_table(sampler):
    train, test = numeric("binary", ROWS), numeric("binary", ROWS, seed=1)
    full, sampled = (
        fit(*train, n_estimators=40, learning_rate=0.1, **own).evaluate(*test)["log_loss"]
        for own in ({}, sampler)
    )
    assert sampled < 1.06 * full


def even_table():
    features, _ = numeric(rows=2000, columns=10)
    return features, features.sum(axis=1)


def test_each_tree_gets_its_own_share_of_columns():
    model = fit(*even_table(), n_estimators=100, learning_rate=0.01, colsample_bytree=0.3)
    used = collections.defaultdict(set)
    for node in splits(model):
        used[node["tree"]].add(node["feature"])
    assert {len(names) for names in used.values()} == {3}
    trees_by_feature = collections.Counter(name for names in used.values() for name in names)
    np.testing.assert_allclose(list(trees_by_feature.values()), [30] * 10, atol=15)


def test_each_node_draws_from_the_columns_of_its_tree():
    features, target = even_table()
    settings = {"n_estimators": 200, "learning_rate": 1e-3, "num_leaves": 12}
    model = fit(features, target + 9 * features[:, 0], colsample_bynode=0.4, **settings)
    roots = [node["feature"] for node in splits(model) if not node["depth"]]
    assert roots.count(model.feature_names_[0]) / 200 == pytest.approx(0.4, abs=0.12)
    model = fit(features, target, colsample_bytree=0.4, colsample_bynode=0.25, **settings)
    pairs = {(node["tree"], node["feature"]) for node in splits(model)}
    assert max(collections.Counter(tree for tree, _ in pairs).values()) == 4
