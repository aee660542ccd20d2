"""Times default threads beside one thread, while another process keeps one of two cores busy."""

import contextlib
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import boostcore as bc
from bench.duel import Case, Settings, run_cases, time_in_turn
from bench.targets import Verdict
from datasets import generators

ROWS, MOST_SLOWDOWN = {"small": 8_000, "large": 300_000}, 1.3
# Small work is repeated, so that each timing spans many of the scheduler's time slices.
SECONDS_PER_TIMING = 0.25


@contextlib.contextmanager
def _one_of_two_cores_busy(pinned: bool) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    cores = sorted(allowed)[:2]
    os.sched_setaffinity(0, cores)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            os.sched_setaffinity(busy.pid, cores[1:] if pinned else cores)
            yield
        finally:
            busy.kill()
            os.sched_setaffinity(0, allowed)


def _tasks(rows: int, n_jobs: int | None) -> dict[str, Callable[[], Any]]:
    features, target = generators.dense(rows, 21, seed=4103)
    booster = partial(bc.Booster, n_estimators=100, sampling="none", n_jobs=n_jobs)
    model = booster().fit(features, target)
    return {
        "fit": partial(booster().fit, features, target),
        "forest": partial(bc.Forest(n_estimators=8, n_jobs=n_jobs).fit, features, target),
        "AdaBoost": partial(bc.AdaBoost(n_estimators=50, n_jobs=n_jobs).fit, features, target),
        "predict": partial(model.predict, features),
        "SHAP": partial(model.shap_values, features[: rows // 10]),
    }


def race(size: str, pinned: bool, settings: Settings) -> Iterator[str | Verdict]:
    if not hasattr(os, "sched_setaffinity") or len(os.sched_getaffinity(0)) < 2:
        yield "skipped: it needs Linux and two cores"
        return

    def repeated(call: Callable[[], Any], count: int) -> None:
        for _ in range(count):
            call()

    with _one_of_two_cores_busy(pinned):
        default, single = _tasks(ROWS[size], None), _tasks(ROWS[size], 1)
        for task in default:
            calls = {"default": default[task], "one": single[task]}
            count = math.ceil(SECONDS_PER_TIMING / time_in_turn(calls, 1)["one"].seconds)
            runs = {name: partial(repeated, call, count) for name, call in calls.items()}
            timings = time_in_turn(runs, settings.repeats)
            ratio = timings["default"].seconds / timings["one"].seconds
            yield Verdict(f"{task}, time over one thread's", ratio, MOST_SLOWDOWN, False)


CASES: dict[str, Case] = {
    f"{size}_{'pinned' if pinned else 'free'}": partial(race, size, pinned)
    for size in ROWS
    for pinned in (True, False)
}

if __name__ == "__main__":
    run_cases(__doc__, CASES)
