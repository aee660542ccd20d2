"""A cluster gives the file that one machine gives."""

import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest

import boostcore as bc
from boostcore._data.sources import open_source
from boostcore._data.sources.spread import Partitions
from boostcore._data.team import ALONE
from tests.cluster.spreading import ROWS, UNEVEN, assert_same_file, spread, table_for
from tests.tables import LOSSES, numeric, sparse

ROLES = ["weight", "offset", "group", "time", "query"]
FEW_ROUNDS = {"n_estimators": 4, "learning_rate": 0.3, "num_leaves": 12}
WATCHED = {"early_stopping_rounds": 2}


def check(client, frame, settings, roles=(), places=UNEVEN, **arguments):
    arguments |= {role: role for role in roles} | {"ignore": [r for r in ROLES if r in frame]}
    model = bc.Booster(**settings).fit(spread(client, frame, places), "target", **arguments)
    assert_same_file(model, bc.Booster(**settings).fit(frame, "target", **arguments))
    assert len(model.trees()) > 3 * model.n_estimators_
    return model


@pytest.mark.parametrize(
    "places",
    [{ROWS: 0}, {1000: 1, ROWS: 1}, {2000: 0, ROWS: 1}, {3: 2, 3000: 0, ROWS: 1}, {0: 1, ROWS: 0}],
)
def test_any_partitioning(client, places):
    check(client, table_for("binary")[0], FEW_ROUNDS | WATCHED, places=places)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss(client, loss, is_weighted):
    frame, settings = table_for(loss)
    roles = ["query"] * (loss == "lambdarank") + ["weight"] * is_weighted
    roles += ["offset"] * (is_weighted and loss != "multiclass")
    check(client, frame, FEW_ROUNDS | WATCHED | settings, roles)


def log_cosh(target, raw):
    return np.tanh(raw - target), np.ones_like(raw)


OPTIONS = {
    "uniform": ("multiclass", {"subsample": 0.4}, []),
    "goss": ("binary", {"sampling": "goss"}, ["weight"]),
    "mvs": ("squared_error", {"sampling": "mvs", "subsample": 0.3}, []),
    "adaptive": ("binary", {"sampling": "mvs", "n_estimators": 9, **WATCHED}, []),
    "columns": ("binary", {"colsample_bytree": 0.6, "colsample_bynode": 0.5}, []),
    "wide bins": ("squared_error", {"max_bin": 2000, "target_statistics": "none"}, []),
    "depthwise": ("binary", {"grow_policy": "depthwise", "n_jobs": 2}, []),
    "symmetric": ("binary", {"grow_policy": "symmetric"}, []),
    "conflicts": ("squared_error", {"max_conflict_rate": 0.02, "num_leaves": 60}, []),
    "pairs": ("multiclass", {"target_statistics": "pairs", **WATCHED}, ["weight"]),
    "monotone": ("quantile", {"monotone_constraints": {"plain 0": 1}}, []),
    "interactions": ("binary", {"interaction_constraints": [["plain 1", "plain 2"]]}, []),
    "balanced": ("multiclass", {"class_weight": "balanced"}, ["weight"]),
    "quantiles": ("quantile", {"quantiles": [0.1, 0.5], **WATCHED}, []),
    "usual delta": ("huber", {"huber_delta": None}, ["weight"]),
    "own objective": ("squared_error", {"objective": log_cosh, "metric": "mae", **WATCHED}, []),
    "schedule": ("binary", {"learning_rate": lambda index: 0.5 / (1 + index)}, []),
    "groups": ("multiclass", WATCHED, ["group"]),
    "times": ("binary", {"refit": True, **WATCHED}, ["time"]),
    "groups in time": ("squared_error", WATCHED, ["group", "time"]),
    "class metrics": (
        "binary",
        {"metric": ["auc", "average_precision", "accuracy"], **WATCHED},
        [],
    ),
    "weighted auc": ("binary", {"metric": ["auc", "average_precision"], **WATCHED}, ["weight"]),
    "error metrics": ("poisson", {"metric": ["r2", "mae", "rmse"], **WATCHED}, ["weight"]),
}


@pytest.mark.parametrize("case", OPTIONS)
def test_every_option(client, case):
    loss, own, roles = OPTIONS[case]
    frame, settings = table_for(loss)
    check(client, frame, FEW_ROUNDS | settings | own, roles)


def test_defaults(client):
    frame = table_for("binary")[0][["plain 0", "280 levels", "target"]][:400]
    check(client, frame, {}, places={150: 0, 400: 1})


def test_more_rows_than_any_sample_takes(client):
    features, target = numeric("binary", rows=150_000, columns=3)
    settings = {"n_estimators": 6, "early_stopping_rounds": 3}
    data = da.from_array(features, (17_000, 2))
    model = bc.Booster(**settings).fit(data, da.from_array(target, 40_000))
    assert model.params_["sampling"] == "mvs"
    assert_same_file(model, bc.Booster(**settings).fit(features, target))


def test_what_only_one_worker_has(client):
    frame, rows = table_for()[0], np.arange(ROWS)
    frame["target"] = np.where(rows < 200, "rare", np.where(frame["target"] > 0, "high", "low"))
    frame["level"] = pd.Series(np.where(rows < 150, "only here", None))
    frame["late"] = np.where(rows > 3700, frame["plain 0"], np.nan)
    frame["weight"] = np.where((rows > 1899) & (rows < 3700), 0, 1.0)  # all of the third worker's
    model = check(client, frame, FEW_ROUNDS | WATCHED, ["weight"])
    assert model.classes_.tolist() == ["high", "low", "rare"]
    assert model.feature_importance()["level"] > 0


def test_a_worker_whose_rows_are_all_held_out(client):
    frame = table_for()[0].assign(time=np.arange(ROWS))
    settings = FEW_ROUNDS | WATCHED | {"objective": "absolute_error"}
    check(client, frame, settings, ["time"], {3800: 0, ROWS: 1})


def test_partitions_that_differ_in_types_and_levels(client):
    rng = np.random.default_rng(0)
    parts = [
        pd.DataFrame(
            {
                "code": pd.Categorical(rng.integers(levels, size=600)),
                "number": rng.integers(9, size=600).astype(dtype),
                "text": pd.Series(rng.choice(words, 600), dtype=kind),
                "target": rng.standard_normal(600),
            }
        )
        for levels, dtype, words, kind in [
            (5, int, ["a", "b"], object),
            (300, float, [None], float),
        ]
    ]
    data = dd.from_map(lambda at: parts[at], [0, 1], meta=parts[0][:0], enforce_metadata=False)
    whole = pd.concat(parts).astype({"code": "category"})
    model = bc.Booster(**FEW_ROUNDS).fit(data, "target")
    assert model.schema_ == {"code": "category", "number": "number", "text": "category"}
    assert_same_file(model, bc.Booster(**FEW_ROUNDS).fit(whole, "target"))


def test_an_ordered_category_can_be_monotone(client):
    frame = table_for()[0]
    frame["size"] = pd.qcut(frame["plain 0"], 3, ["small", "medium", "large"])
    check(client, frame, FEW_ROUNDS | {"monotone_constraints": {"size": 1}})


@pytest.mark.parametrize("conflicts", [0, 0.01])
def test_sparse_chunks(client, conflicts):
    matrix, target = sparse("binary", ROWS)
    settings = FEW_ROUNDS | WATCHED | {"max_conflict_rate": conflicts}
    data = da.from_array(matrix, (900, -1), asarray=False)
    model = bc.Booster(**settings).fit(data, target)
    assert_same_file(model, bc.Booster(**settings).fit(matrix, target))


def test_roles_beside_the_table(client):
    frame = table_for()[0]
    features, targets = frame[["plain 0", "plain 1", "40 levels"]], frame[["target", "offset"]]
    data = dd.from_pandas(frame, 5)
    model = bc.Booster(**FEW_ROUNDS, **WATCHED).fit(
        data[list(features)],
        data[list(targets)],
        weight=frame["weight"].to_numpy(),
        group=data["group"],
    )
    alone = bc.Booster(**FEW_ROUNDS, **WATCHED).fit(
        features, targets, weight=frame["weight"], group=frame["group"]
    )
    assert_same_file(model, alone)


@pytest.mark.parametrize("form", ["collection", "frame", "pair"])
def test_valid(client, form):
    train, valid = (table_for("binary", seed)[0].drop(columns=ROLES) for seed in (0, 1))
    given = {
        "collection": lambda: spread(client, valid, {100: 1, ROWS: 2}),
        "frame": lambda: valid,
        "pair": lambda: (valid.drop(columns="target"), valid["target"].tolist()),
    }[form]()
    data = spread(client, train, {1000: 0, ROWS: 1})
    model = bc.Booster(**FEW_ROUNDS).fit(data, "target", valid=given)
    assert_same_file(model, bc.Booster(**FEW_ROUNDS).fit(train, "target", valid=valid))


@pytest.mark.parametrize("seed", [0, 1])
def test_init_model(client, seed):
    earlier = bc.Booster(**FEW_ROUNDS).fit(table_for(seed=seed)[0], "target", ignore=ROLES)
    earlier.predict(table_for()[0])
    check(client, table_for()[0], FEW_ROUNDS | WATCHED, init_model=earlier)


def test_init_model_with_a_valid_that_one_worker_holds(client):
    train, valid = (table_for("binary", seed)[0] for seed in (0, 1))
    earlier = bc.Booster(**FEW_ROUNDS).fit(valid, "target", ignore=ROLES)
    check(client, train, FEW_ROUNDS, init_model=earlier, valid=valid)


def test_workers_that_are_threads_of_one_process():
    features, target = numeric(columns=20)
    options = {"processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, **options) as client:
        data = spread(client, features, {400: 0, 1000: 1})
        model = bc.Booster(**FEW_ROUNDS).fit(data, target)
    assert_same_file(model, bc.Booster(**FEW_ROUNDS).fit(features, target))


def test_a_checkpoint_moves_between_a_cluster_and_one_machine(client, tmp_path):
    frame = table_for()[0].drop(columns=ROLES)
    settings = FEW_ROUNDS | {"checkpoint": tmp_path / "fit.bcm", "subsample": 0.5}
    for rounds, data in [(2, spread(client, frame)), (4, frame), (6, dd.from_pandas(frame, 2))]:
        seen = []
        model = bc.Booster(**settings | {"n_estimators": rounds})
        model.fit(data, "target", callbacks=lambda index, _, seen=seen: seen.append(index))
        assert seen == [rounds - 2, rounds - 1]
    whole = bc.Booster(**settings | {"n_estimators": 6, "checkpoint": None}).fit(frame, "target")
    assert model.trees().equals(whole.trees())


def test_columns_of_uneven_arrays_are_joined_in_order():
    rows = np.random.default_rng(0).random((9000, 3)).astype(">f4")
    source = open_source(Partitions(ALONE, dict(enumerate(np.split(rows, [5, 5, 8500])))))
    np.testing.assert_array_equal(source.read(["f2", "f0"]), rows.T[[2, 0]])
