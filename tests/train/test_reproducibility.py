"""How a fit is run never changes its model."""

import numpy as np
import pytest
import scipy.sparse

import boostcore as bc
from boostcore._core import Pool
from boostcore._data import bins, dataset
from boostcore._data.share import Share
from boostcore._data.sources.spread import Partitions
from boostcore._data.team import Team
from boostcore._train import learner
from tests.tables import assert_same_model, fit, mixed, mixed_columns, numeric, sparse, splits

ROWS = 13_000  # enough for three threads to get a shard each
WILD_WEIGHTS = np.random.default_rng(0).pareto(0.7, ROWS)
CASES = {
    "dense": (numeric, "squared_error", {}),
    "mixed": (mixed, "binary", {}),
    "multiclass": (mixed, "multiclass", {}),
    "sparse": (sparse, "binary", {}),
    "weights": (mixed, "squared_error", {"weight": WILD_WEIGHTS}),
    "hold-out": (mixed, "binary", {"early_stopping_rounds": 2, "metric": ["log_loss", "auc"]}),
    "uniform": (mixed, "multiclass", {"sampling": "uniform", "subsample": 0.4}),
    "goss": (mixed, "binary", {"sampling": "goss", "weight": WILD_WEIGHTS}),
    "mvs": (sparse, "squared_error", {"sampling": "mvs", "subsample": 0.3}),
    "auto": (numeric, "binary", {"sampling": "auto"}),
    "columns": (mixed, "binary", {"colsample_bytree": 0.7, "colsample_bynode": 0.5}),
    "wide bins": (mixed, "squared_error", {"max_bin": 2000, "reg_alpha": 1, "max_delta_step": 1}),
    "large trees": (mixed, "squared_error", {"num_leaves": 400, "min_child_samples": 2}),
    "depthwise": (mixed, "binary", {"grow_policy": "depthwise", "max_depth": 6}),
    "symmetric": (mixed, "binary", {"grow_policy": "symmetric", "colsample_bynode": 0.8}),
    "symmetric sparse": (sparse, "squared_error", {"grow_policy": "symmetric", "sampling": "goss"}),
}


@pytest.fixture(scope="module", params=CASES)
def assert_same_fit(request):
    """A function that fits the case again, and compares with its plain fit on one thread."""
    make_table, objective, own = CASES[request.param]
    data, target = make_table(objective, ROWS)
    settings = {"objective": objective, "n_estimators": 4, "n_jobs": 1} | own
    plain = fit(data, target, **settings)
    predictions = plain.predict(data)

    def check(**changes):
        model = fit(data, target, **settings | changes)
        assert model.trees().equals(plain.trees())
        assert model.history_ == plain.history_
        np.testing.assert_array_equal(model.predict(data), predictions)

    return check


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_any_number_of_threads(assert_same_fit, threads):
    assert_same_fit(n_jobs=threads)


@pytest.mark.parametrize("target", bc.build_info()["supported_isas"])
def test_any_instruction_set(assert_same_fit, use_instruction_set, target):
    use_instruction_set(target)
    assert_same_fit()


def test_histograms_that_must_be_summed_again(assert_same_fit, monkeypatch):
    monkeypatch.setattr(learner, "HISTOGRAM_BYTES", 1)
    assert_same_fit()


@pytest.mark.parametrize("switched_off", ["bundle", "pack", "skip", "bundle pack skip"])
def test_any_layout(assert_same_fit, monkeypatch, switched_off):
    for technique in ("pack", "skip"):
        monkeypatch.setitem(dataset.TECHNIQUES, technique, technique not in switched_off)
    assert_same_fit(bundle="bundle" not in switched_off)


def test_a_large_table_on_any_number_of_threads():
    features, target = numeric("binary", rows=150_000, columns=3)
    one, two = (fit(features, target, n_estimators=3, n_jobs=threads) for threads in (1, 2))
    assert_same_model(one, two, features)


def test_the_seed_decides_the_sample():
    features, target = numeric()
    first, again, other = (
        fit(features, target, sampling="uniform", subsample=0.5, random_state=seed)
        for seed in (5, 5, 6)
    )
    assert_same_model(first, again, features)
    assert not np.array_equal(first.predict(features), other.predict(features))


def stores_per_row(data, target, bundle=True, conflict_rate=0.0):
    return bc.Dataset(data, target)._layout(bundle, conflict_rate, Pool(1)).stores_per_row


@pytest.mark.parametrize(
    ("technique", "make_table"), [("bundle", mixed), ("pack", mixed), ("skip", sparse)]
)
def test_each_technique_alone_saves_stores(monkeypatch, technique, make_table):
    stores = []
    for chosen in (None, technique):
        for name in ("pack", "skip"):
            monkeypatch.setitem(dataset.TECHNIQUES, name, name == chosen)
        stores.append(stores_per_row(*make_table(), bundle=chosen == "bundle"))
    assert stores[1] < stores[0]


def exclusive_columns(rows):
    rng = np.random.default_rng(0)
    return (rng.integers(10, size=(rows, 1)) == np.arange(10)) * rng.integers(1, 20, (rows, 1))


def test_a_conflict_outside_the_binning_sample_changes_no_prediction():
    rows = bins.SAMPLE_ROWS + 5000
    features = exclusive_columns(rows)
    conflicts = np.setdiff1d(np.arange(rows), bins.sample_rows(Share.whole(rows)))[::100]
    features[conflicts] = 7 * (np.arange(10) < 2)
    target = (features[:, 0] * features[:, 1] > 0) * 9 + features[:, 2] / 7
    bundled, plain = (fit(features, target, bundle=bundle) for bundle in (True, False))
    assert_same_model(bundled, plain, features)
    assert bundled.predict(features[conflicts]).min() > 7


def test_allowed_conflicts_save_stores_and_cost_little():
    rng = np.random.default_rng(1)
    features = exclusive_columns(6000)
    features[rng.random(features.shape) < 0.002] = 5
    target = features @ rng.standard_normal(10) + rng.standard_normal(6000) * 3
    assert stores_per_row(features, target, True, 0.05) < stores_per_row(features, target)
    exact, loose, threaded = (
        fit(features, target, n_estimators=20, max_conflict_rate=rate, n_jobs=threads)
        for rate, threads in [(0, 1), (0.05, 1), (0.05, 2)]
    )
    assert_same_model(loose, threaded, features)
    assert loose.evaluate(features, target)["rmse"] < 1.1 * exact.evaluate(features, target)["rmse"]
    assert {node["feature"] for node in splits(loose)} <= set(exact.feature_names_)
    # Leaves are filled from the rows' true values, conflicts or not.
    first_leaves = [n for n in loose.trees().to_pylist() if not n["tree"] and n["leaf"] is not None]
    counts = np.bincount(loose.predict_leaf(features)[:, 0])
    assert {node["leaf"]: node["rows"] for node in first_leaves} == dict(enumerate(counts))


def test_sparse_input_gives_the_model_of_its_dense_copy(objective):
    matrix, target = sparse(objective)
    models = (fit(data, target, objective=objective) for data in (matrix, matrix.toarray()))
    assert_same_model(*models, matrix)


@pytest.mark.parametrize("make_table", [mixed, sparse])
def test_what_a_team_merges_does_not_depend_on_its_threads(make_table):
    def merged_sizes(threads):
        sizes = []
        team = Team(lambda own, _: sizes.append(getattr(own, "size", 0)) or own)
        table = Partitions(team, {0: data})
        fit(table, target, objective="binary", n_estimators=6, num_leaves=90, n_jobs=threads)
        return sizes

    data, target = make_table("binary", ROWS)
    assert merged_sizes(1) == merged_sizes(4)


def test_a_tie_under_monotone_bounds_goes_to_the_first_column():
    rng = np.random.default_rng(0)
    fine = rng.integers(200, size=(ROWS, 4))
    data = np.c_[fine // 50, fine]  # the finer copies are searched first
    target = (fine // 50) @ [4.0, 3, 2, 1] + 6 * (fine[:, 0] // 50 % 2) * (fine[:, 1] // 50 % 2)
    target -= 9 * (fine[:, 2] // 50 == 3) * (fine[:, 0] < 100)
    settings = {"objective": "squared_error", "num_leaves": 60, "monotone_constraints": [1] * 8}
    alone, *others = (fit(data, target, n_jobs=threads, **settings) for threads in (1, 2, 7))
    assert all(alone.trees().equals(other.trees()) for other in others)


@pytest.mark.parametrize("threads", [1, 3])
def test_many_rows_of_many_thin_columns(threads, monkeypatch):
    rng = np.random.default_rng(0)
    data = scipy.sparse.random(30_000, 200, 0.02, "csr", random_state=0)
    target = data @ rng.standard_normal(200) + rng.standard_cauchy(30_000)
    model = fit(data, target, n_estimators=3, n_jobs=threads)
    monkeypatch.setitem(dataset.TECHNIQUES, "skip", False)
    assert model.trees().equals(fit(data, target, n_estimators=3).trees())


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("options", [{}, {"colsample_bynode": 0.5}, {"grow_policy": "symmetric"}])
def test_a_wide_table_gives_the_same_model_without_short_cuts(options, threads):
    columns, target = mixed_columns(rows=2500)
    rng = np.random.default_rng(0)
    data = columns | {f"noise {index}": rng.random(2500) for index in range(520)}
    target[::200] *= 1000  # some rows overflow their words
    settings = {"n_estimators": 2, "n_jobs": threads} | options
    in_a_team = Partitions(Team(lambda own, _: own), {0: data})  # which takes no short cuts
    assert fit(data, target, **settings).trees().equals(fit(in_a_team, target, **settings).trees())
