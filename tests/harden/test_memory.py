"""Any allocation in the core may fail, and nothing is ever left behind."""

import ctypes
import gc
import itertools
import os
import pickle
import sys
from functools import partial

import numpy as np
import pytest

import boostcore as bc
from boostcore._core import _native
from tests import tables
from tests.saved_models import store


class Watch(ctypes.Structure):
    """As in csrc/base/arena.c."""

    _fields_ = [(name, ctypes.c_int64) for name in ("is_on", "countdown", "blocks")]


@pytest.fixture
def watch():
    gc.collect()  # lest an earlier test's blocks be freed in this one
    own = Watch.in_dll(ctypes.CDLL(_native.__file__), "bc_allocations")
    own.is_on, own.countdown, own.blocks = 1, 0, 0
    yield own
    own.is_on = 0


def assert_each_failure_is_survived(work, watch):
    expected = work()
    for nth in itertools.count(1):
        watch.countdown = nth
        try:
            np.testing.assert_equal(work(), expected)
            is_refused = False
        except MemoryError:
            is_refused = True
        assert is_refused == (watch.countdown <= 0), f"allocation {nth} failed unnoticed"
        if watch.blocks:
            gc.collect()
        assert not watch.blocks, f"blocks are left after allocation {nth} failed"
        if not is_refused:
            break
    assert nth > 1


TABLE, SIGNAL = tables.mixed(rows=400)
TABLE = TABLE.select(["plain 0", "40 levels", "280 levels", "gaps", "hot 0", "hot 1", "rare 0"])
CLASSES = tables.target_from(SIGNAL, "multiclass")
ARRAY = tables.numeric(rows=400)[0]
SPARSE = tables.sparse(rows=400)[0]
LONG = tables.numeric(rows=40_000, columns=3)


def booster(data=TABLE, target=SIGNAL, **settings):
    return tables.fit(data, target, **{"n_estimators": 1, "n_jobs": 2} | settings)


def other(estimator, target, **settings):
    objective = "multiclass" if target is CLASSES else "squared_error"
    return estimator(objective=objective, n_jobs=2, **settings).fit(TABLE, target)


SMALL_FITS = {
    "hold-out": partial(booster, early_stopping_rounds=1, refit=True, weight=CLASSES),
    "classes": partial(booster, ARRAY, CLASSES, objective="multiclass", sampling="goss"),
    "outlier": partial(booster, ARRAY, np.r_[1e6, SIGNAL[1:]], sampling="mvs"),
    "sparse": partial(
        booster, SPARSE, bundle=False, fit_with={"valid": (SPARSE, SIGNAL)}, min_child_samples=1
    ),
    "quantile": partial(
        booster, ARRAY, quantiles=0.3, weight=CLASSES + 1, monotone_constraints={0: 1}
    ),
    "symmetric": partial(booster, grow_policy="symmetric", interaction_constraints=[[0, 1]]),
    "conflicts": partial(booster, SPARSE[:, :12], max_conflict_rate=0.2, min_child_samples=1),
    "large tree": partial(booster, ARRAY, num_leaves=None, min_child_samples=1, max_bin=500),
    "ranking": partial(booster, ARRAY, CLASSES, fit_with={"query": np.arange(400) // 9}),
    "pairs": partial(booster, target_statistics="pairs"),
    "added rounds": lambda: booster(ARRAY, fit_with={"init_model": booster(ARRAY)}),
    "forest": partial(other, bc.Forest, CLASSES, n_estimators=2, oob_score=True),
    "extra trees": partial(other, bc.Forest, SIGNAL, n_estimators=1, extra_trees=True),
    "adaboost": partial(other, bc.AdaBoost, SIGNAL, n_estimators=2, resample=True),
    "greedy": partial(other, bc.GreedyForest, SIGNAL, max_leaves=6, refit_passes=1),
}
FITS = SMALL_FITS | {
    "shared rows": partial(booster, *LONG),
    "long greedy tree": lambda: bc.GreedyForest(max_leaves=12, reg_lambda=1e-3, refit_passes=1).fit(
        ARRAY, np.sin(9 * ARRAY[:, 0]) * (ARRAY[:, 1] > 0)
    ),
}


@pytest.mark.parametrize("case", FITS)
def test_a_failed_allocation_in_a_fit(case, watch):
    assert_each_failure_is_survived(lambda: FITS[case]().trees().to_pydict(), watch)


@pytest.mark.parametrize(
    "name", ["every_column", "array", "pairs", "forest_multiclass", "adaboost_median"]
)
def test_a_failed_allocation_in_loading_and_scoring(name, watch):
    def work():
        model = bc.load(store.model_path(name))
        rows = store.rows_for(model)
        row = rows[:1] if name == "array" else rows[:1].to_pylist()[0]
        found = [model.predict(rows), model.predict(row), model.predict_leaf(rows)]
        return found if "median" in name else [*found, model.shap_values(rows).values]

    assert_each_failure_is_survived(work, watch)


@pytest.mark.parametrize("case", ["over 1,024 columns in use", "long sets of levels"])
def test_a_failed_allocation_in_walking_one_row(case, watch):
    rng = np.random.default_rng(0)
    if case == "long sets of levels":
        data = rng.integers(100, size=(1500, 1))
        settings = {"target_statistics": "none", "fit_with": {"categorical": [0]}}
        saved = pickle.dumps(booster(data, np.sin(data[:, 0]), num_leaves=4, **settings))
    else:
        data = rng.random((1500, 1400))
        target, settings = rng.random(1500), {"n_estimators": 3, "colsample_bynode": 0.002}
        saved = pickle.dumps(bc.Forest(**settings).fit(data, target))
    assert_each_failure_is_survived(lambda: pickle.loads(saved).predict(data[:1]), watch)


def test_a_model_and_a_dataset_outlive_a_failure(watch):
    data = bc.Dataset(ARRAY, SIGNAL)
    expected = booster(ARRAY).predict(ARRAY)
    model = pickle.loads(pickle.dumps(booster(ARRAY)))
    # Each keeps what it has worked out, and must not keep half of it.
    for work in (lambda: booster(data, None).predict(ARRAY), lambda: model.predict(ARRAY)):
        for nth in itertools.count(1):
            watch.countdown = nth
            try:
                np.testing.assert_array_equal(work(), expected)
                break
            except MemoryError:
                assert watch.countdown <= 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_thousand_fits_do_not_grow_the_process(run_python):
    code = """
        import gc, itertools, os, sys
        import pyarrow as pa
        from tests.harden.test_memory import SMALL_FITS

        def held_after(count):
            for fit in itertools.islice(itertools.cycle(SMALL_FITS.values()), count):
                model = fit()
                model.predict(dict.fromkeys(model.feature_names_))
            del model
            gc.collect()
            resident = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
            handles = len(os.listdir("/proc/self/fd") + os.listdir("/proc/self/task"))
            return resident, sys.getallocatedblocks(), pa.total_allocated_bytes(), handles

        before = held_after(10 * len(SMALL_FITS))
        print(*(late - early for early, late in zip(before, held_after(1000))))
    """
    resident, objects, arrow_bytes, handles = map(int, run_python(code).split())
    assert objects < 500 and arrow_bytes <= 0 and handles <= 0
    # A sanitizer holds freed memory back.
    assert resident < 4 << 20 or "san" in os.environ.get("LD_PRELOAD", "")
