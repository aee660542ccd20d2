"""Refusals, errors on workers, and lost workers. None may hang or stay in the cluster's memory."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import numpy as np
import pytest
from distributed import futures_of, wait

import boostcore as bc
from boostcore._cluster import training
from boostcore._cluster.exchange import Links
from tests.cluster.spreading import ROWS, assert_same_file, eventually, spread, table_for

FEATURES = {"features": ["plain 0", "plain 1", "gaps", "40 levels", "280 levels"]}
SETTINGS = {"n_estimators": 8, "num_leaves": 8, "sampling": "mvs", "early_stopping_rounds": 8}


def leftovers(dask_worker):
    threads = [own.name for own in threading.enumerate() if own.name.startswith("boostcore")]
    return [*dask_worker.state.actors, *dask_worker.data, *Links._by_name, *threads]


@pytest.fixture(autouse=True)
def clean_cluster(client):
    yield
    eventually(lambda: len(client.nthreads()) == 3, 120)
    eventually(lambda: not any(client.run(leftovers).values()))


@pytest.fixture
def frame():
    return table_for("binary")[0]


def fit(data, settings=SETTINGS, **arguments):
    return bc.Booster(**settings).fit(data, "target", **FEATURES | arguments)


def test_bad_rows_are_named_by_their_place_in_the_table(client, frame):
    frame["target"] = frame["target"].where(~frame.index.isin([2600, 3900]))
    with pytest.raises(bc.DataError, match=r"missing \(null or NaN\) in row 2600 and 1 more"):
        fit(dd.from_pandas(frame, 5))


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"metric": lambda *_: 0.0}, {}, "only the built-in names"),
        ({"objective": "lambdarank"}, {"query": "group"}, "rows in several partitions"),
        ({}, {"weight": np.ones(5)}, "one value for each of the 4,000 rows"),
        ({}, {"features": ["plain 0", "target"]}, "equals the target in every row"),
        ({}, {"time": "hour"}, "no column 'hour'"),
    ],
)
def test_refusals_come_before_training(frame, settings, arguments, message):
    rounds = []
    with pytest.raises(bc.BoostcoreError, match=message):
        fit(dd.from_pandas(frame, 4), settings, callbacks=lambda *r: rounds.append(r), **arguments)
    assert not rounds


def test_roles_that_do_not_line_up(frame):
    data = dd.from_pandas(frame, 4)
    with pytest.raises(bc.DataError, match="has 3 partitions, but the table has 4"):
        fit(data, weight=dd.from_pandas(frame["weight"], 3))
    with pytest.raises(bc.DataError, match="different index"):
        fit(data, weight=data["weight"].map_partitions(lambda part: part[::-1]))
    with pytest.raises(bc.ParameterError, match="pandas index"):
        fit(data, weight=frame["weight"])


def test_partitions_that_disagree(frame):
    parts = [frame[:100], frame[100:].astype({"gaps": str})]
    data = dd.from_map(lambda at: parts[at], [0, 1], meta=frame[:0], enforce_metadata=False)
    with pytest.raises(bc.DataError, match=r"'gaps' is double in partition 0 and .*string in"):
        fit(data)


def test_an_error_on_one_worker_reaches_the_caller(frame):
    def objective(target, raw):
        if len(target) < ROWS / 3 and raw.any():
            raise KeyError("only here")
        return raw - target, np.ones_like(raw)

    with pytest.raises(KeyError, match="only here"):
        fit(dd.from_pandas(frame, 4), {"objective": objective, "n_estimators": 5})
    with pytest.raises(ZeroDivisionError):
        fit(dd.from_map(lambda _: 1 / 0, [0, 1], meta=frame[:0]))


def test_ctrl_c_keeps_the_rounds_so_far(frame):
    def interrupt(index, _):
        if index == 2:
            raise KeyboardInterrupt

    model = bc.Booster(n_estimators=1000)
    with pytest.raises(KeyboardInterrupt):
        model.fit(dd.from_pandas(frame, 3), "target", callbacks=interrupt, **FEATURES)
    assert_same_file(model, fit(frame, {"n_estimators": 3}))


def test_callbacks_and_time_limits_stop_at_their_round(frame):
    data = dd.from_pandas(frame, 3)
    assert fit(data, {"n_estimators": 99}, callbacks=lambda index, _: index == 4).n_estimators_ == 5
    assert fit(data, {"n_estimators": 99, "time_limit": 1e-9}).n_estimators_ == 1


def test_two_fits_at_once(frame):
    with ThreadPoolExecutor(2) as threads:
        models = list(threads.map(fit, [dd.from_pandas(frame, 3), dd.from_pandas(frame, 5)]))
    for model in models:
        assert_same_file(model, fit(frame))


def test_a_persisted_collection_stays_where_it_is(client, frame):
    data = spread(client, frame).persist()
    wait(data)
    before = client.who_has(futures_of(data))
    fit(data)
    assert {key: client.who_has()[key] for key in before} == before
    assert len(data) == ROWS


def kill_members(client, count):
    found = client.run(lambda dask_worker: os.getpid() if dask_worker.state.actors else None)
    for process in list(filter(None, found.values()))[:count]:
        os.kill(process, signal.SIGKILL)


@pytest.mark.parametrize("partitions", [1, 5])
def test_a_worker_killed_between_rounds(client, frame, monkeypatch, partitions):
    monkeypatch.setattr(training, "SECONDS_PER_REQUEST", 0)
    seen, before = [], set(client.nthreads())

    def kill(index, _):
        seen.append(index)
        if index == 3:
            kill_members(client, 1)

    assert_same_file(fit(dd.from_pandas(frame, partitions), callbacks=kill), fit(frame))
    assert seen == list(range(8))
    assert before - set(client.nthreads())


def test_a_worker_killed_while_the_others_wait_for_it(frame, tmp_path):
    caller = os.getpid()

    def rate(index):
        if index == 5 and os.getpid() != caller:
            with contextlib.suppress(FileExistsError):
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return 0.2

    settings = SETTINGS | {"learning_rate": rate, "refit": True}
    assert_same_file(fit(dd.from_pandas(frame, 6), settings), fit(frame, settings))
    assert (tmp_path / "killed").exists()


@pytest.mark.parametrize("last_round", [1, 7], ids=["between rounds", "before the refit"])
def test_a_collection_that_changes_is_not_trained_on(client, frame, monkeypatch, last_round):
    monkeypatch.setattr(training, "SECONDS_PER_REQUEST", 0)
    data = dd.from_pandas(frame, 3).map_partitions(lambda part: part.sample(frac=1))
    with pytest.raises(bc.DataError, match="other rows or another order"):
        fit(
            data,
            SETTINGS | {"refit": True},
            callbacks=lambda index, _: index == last_round and kill_members(client, 1),
        )


def test_without_a_client(run_python):
    code = """
        import dask.array as da, boostcore as bc
        try:
            bc.Booster().fit(da.ones((9, 2)), da.arange(9))
        except bc.ClusterError as error:
            print(error)
    """
    assert "distributed.Client()" in run_python(code)


def test_a_client_that_dies_leaves_nothing_behind(cluster, run_python):
    code = """
        import os, sys, dask.array as da, distributed, boostcore as bc
        with distributed.Client(sys.argv[1]) as client:
            def die(*_):
                print(sum(client.run(lambda dask_worker: len(dask_worker.state.actors)).values()))
                sys.stdout.flush()
                os._exit(0)
            rows = da.random.default_rng(0).random((900, 3), chunks=(100, 3))
            bc.Booster().fit(rows, rows.sum(axis=1), callbacks=die)
    """
    assert int(run_python(code, cluster.scheduler_address)) > 0
