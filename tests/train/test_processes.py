"""Forks, signals, threads and memory limits."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import boostcore as bc
from tests.tables import assert_same_model, fit, mixed, numeric


@pytest.mark.parametrize("moment", ["after", "during"])
def test_a_forked_child_trains_and_predicts(run_python, moment):
    code = """
        import os, signal, sys
        from tests.tables import fit, mixed

        table, target = mixed(rows=20_000)
        expected = fit(table, target, n_jobs=2).predict(table)
        children = [os.fork()] if sys.argv[1] == "after" else []

        def fork_once(index, metrics):
            children[:] = children or [os.fork()]
            signal.alarm(120)

        model = fit(table, target, n_jobs=2, fit_with={"callbacks": fork_once})
        is_same = (model.predict(table) == expected).all()
        if not children[0]:
            os._exit(0 if is_same else 1)
        print(is_same, os.waitpid(children[0], 0)[1])
    """
    assert run_python(code, moment) == "True 0"


def test_ctrl_c_raises_and_leaves_the_rounds_so_far(run_python):
    code = """
        import os, signal, threading
        import boostcore as bc
        from tests.tables import assert_same_model, numeric

        def interrupt_soon(index, metrics):
            if index == 3:
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        features, target = numeric(rows=20_000)
        model = bc.Booster(n_estimators=10**9, n_jobs=2)
        try:
            model.fit(features, target, callbacks=interrupt_soon)
        except KeyboardInterrupt:
            print(model.n_estimators_)
        assert_same_model(model, bc.Booster(**model.params_).fit(features, target), features)
    """
    assert int(run_python(code)) >= 4


@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_is_handled_within_a_round_of_many_classes(run_python, threads):
    code = """
        import signal, sys
        import numpy as np
        import boostcore as bc
        from tests.tables import numeric

        calls = []

        # One pending signal is handled when the core returns; several in turn, only inside it.
        def ring_again(*_):
            calls.append(1)
            if len(calls) == 6:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 1e-3)

        signal.signal(signal.SIGALRM, ring_again)
        features, target = numeric(rows=20_000, columns=220)[0], np.arange(20_000) % 100
        settings = {"n_estimators": 3, "num_leaves": 4, "n_jobs": int(sys.argv[1])}
        model = bc.Booster(objective="multiclass", **settings)
        try:
            model.fit(features, target, callbacks=ring_again)
        except KeyboardInterrupt:
            print(model.n_estimators_)
    """
    assert run_python(code, threads) == "1"


def test_ctrl_c_while_validating_leaves_a_consistent_model():
    calls = []

    def interrupted(y, prediction, weight):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return 0

    features, target = numeric()
    model = bc.Booster(metric=["rmse", interrupted])
    with pytest.raises(KeyboardInterrupt):
        model.fit(features, target, valid=(features, target))
    assert [len(curve) for curve in model.history_.values()] == [3, 3]
    assert model.evaluate(features, target)["rmse"] == model.best_score_


def test_many_threads_predict_with_one_model():
    table, target = mixed("multiclass")
    expected = fit(table, target, objective="multiclass").predict(table)
    model = fit(table, target, objective="multiclass", n_jobs=2)
    starts = range(0, 2900, 50)
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda start: model.predict(table[start:]), starts)
        for start, predictions in zip(starts, found, strict=True):
            np.testing.assert_array_equal(predictions, expected[start:])


def test_many_threads_fit_on_one_dataset():
    table, target = mixed()
    data, expected = bc.Dataset(table, target), fit(table, target)
    with ThreadPoolExecutor(4) as threads:
        for model in threads.map(lambda bundle: fit(data, bundle=bundle), [True, False] * 4):
            assert_same_model(model, expected, table)


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced limit on address space")
def test_running_out_of_memory_is_a_memory_error_that_can_be_survived(run_python):
    code = """
        import resource
        from tests.tables import fit, mixed

        table, target = mixed(rows=60_000)
        settings = {"n_estimators": 1, "num_leaves": None, "max_depth": 14, "n_jobs": 1}
        expected = fit(table, target, **settings).trees()
        limits, outcomes = resource.getrlimit(resource.RLIMIT_AS), set()
        for megabytes in (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 2048):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), limits[1]))
            try:
                model = fit(table, target, **settings)
            except MemoryError:
                model = None
            resource.setrlimit(resource.RLIMIT_AS, limits)
            outcomes.add("refused" if model is None else str(model.trees().equals(expected)))
        print(*sorted(outcomes))
    """
    assert run_python(code) == "True refused"


def test_too_many_rows_are_refused_before_any_work():
    rows = 2**31
    with pytest.raises(bc.DataError, match="2,147,483,647"):
        fit(np.broadcast_to(1.0, (rows, 2)), np.broadcast_to(0.5, rows))
