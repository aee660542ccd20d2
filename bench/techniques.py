"""What each technique buys, how time and memory grow, and the time to LightGBM's best loss."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

import boostcore as bc
from bench import tables
from bench.duel import Case, Settings, run_cases, time_in_turn
from bench.engines import (
    LIGHTGBM_LAYOUTS,
    Job,
    boostcore_parameters,
    fit_boostcore,
    lightgbm_parameters,
)
from bench.targets import Verdict
from bench.worker import make_job, memory_bytes, start_watching_memory
from boostcore._data.dataset import TECHNIQUES
from datasets import generators

SWITCHES: dict[str, dict[str, Any]] = {
    "all on": {},
    "no bundling": {"bundle": False},
    "no packing": {"pack": False},
    "no skipping": {"skip": False},
    "all off": {"bundle": False, "pack": False, "skip": False},
    "conflicts 0.001": {"max_conflict_rate": 0.001},
}
MOST_ROUNDS, PATIENCE = 500, 30


def switches(table: str, settings: Settings) -> Iterator[str]:
    problem = tables.load(table, settings.tables)
    train, test = problem.split(0)
    job = make_job(problem, train, [], 100, settings.threads)

    def fit(options: dict[str, Any]) -> Any:
        parameters = {name: value for name, value in options.items() if name not in TECHNIQUES}
        with mock.patch.dict(TECHNIQUES, {name: options.get(name, True) for name in TECHNIQUES}):
            return fit_boostcore(job, sampling="none", **parameters)

    timings = time_in_turn(
        {name: partial(fit, own) for name, own in SWITCHES.items()}, settings.repeats
    )
    for name, (seconds, predict) in timings.items():
        loss = problem.loss(test, predict(problem.rows(test)))
        yield f"{name:16}{seconds:8.3f} s  loss {loss:.5g}"


def _dense_job(rows: int, columns: int, threads: int) -> Job:
    features, target = generators.dense(rows, columns)
    return Job(features, target, [], "binary", 2, 31, 100, threads)


def _peak_bytes(job: Job) -> int:
    held = start_watching_memory()
    fit_boostcore(job, sampling="none")
    return 0 if held is None else memory_bytes("VmHWM") - held


def growth(
    small: tuple[int, int], large: tuple[int, int], settings: Settings
) -> Iterator[str | Verdict]:
    jobs = {f"{r:,} x {c:,}": _dense_job(r, c, settings.threads) for r, c in (small, large)}
    timings = time_in_turn(
        {name: partial(_peak_bytes, job) for name, job in jobs.items()}, settings.repeats
    )
    yield "; ".join(
        f"{name}: {own.seconds:.3f} s, {own.result / 1e6:.0f} MB" for name, own in timings.items()
    )
    first, second = timings.values()
    yield Verdict("time for ten times the table", second.seconds / first.seconds, 12, False)
    if first.result:
        yield Verdict("memory for ten times the table", second.result / first.result, 10, False)


def threads(settings: Settings) -> Iterator[str | Verdict]:
    fits = {
        str(count): partial(fit_boostcore, _dense_job(1_000_000, 28, count), sampling="none")
        for count in (1, 2)
    }
    one, two = (own.seconds for own in time_in_turn(fits, settings.repeats).values())
    yield f"one thread {one:.3f} s, two {two:.3f} s"
    yield Verdict("speed of two threads over one", one / two, 1.7)


def to_best_loss(table: str, settings: Settings) -> Iterator[str]:
    """Both score the held-out rows after every round, and that is part of their time."""
    import lightgbm

    problem = tables.load(table, settings.tables)
    numbers, categories = problem.as_numbers()
    train, test = problem.split(0)
    ours = make_job(problem, train, [], MOST_ROUNDS, settings.threads)
    theirs = make_job(numbers, train, categories, MOST_ROUNDS, settings.threads)

    def peer(layout: str) -> tuple[float, float, int]:
        curve, start = [], time.perf_counter()
        data = lightgbm.Dataset(theirs.features, theirs.target, categorical_feature=categories)
        lightgbm.train(
            lightgbm_parameters(theirs)
            | {layout: True}
            | ({} if theirs.class_count else {"metric": "rmse"}),
            data,
            MOST_ROUNDS,
            [data.create_valid(numbers.rows(test), problem.target[test])],
            callbacks=[
                lambda now: curve.append(
                    (
                        now.evaluation_result_list[0][2],
                        time.perf_counter() - start,
                        now.iteration + 1,
                    )
                ),
                lightgbm.early_stopping(PATIENCE, verbose=False),
            ],
        )
        loss, seconds, rounds = min(curve)
        return seconds, loss, rounds

    seconds, best, rounds = min(map(peer, LIGHTGBM_LAYOUTS))
    yield f"LightGBM reaches {best:.5g} after {rounds} rounds and {seconds:.2f} s"
    for sampling in ("none", "auto"):
        options: dict[str, Any] = {
            "sampling": sampling,
            "n_estimators": 2 * MOST_ROUNDS,
            "early_stopping_rounds": PATIENCE,
        }
        fit = partial(
            bc.Booster(**boostcore_parameters(ours) | options).fit,
            ours.features,
            ours.target,
            valid=(problem.rows(test), problem.target[test]),
            callbacks=lambda _, metrics: min(metrics.values()) <= best,
        )
        own, model = time_in_turn({"": fit}, settings.repeats)[""]
        outcome = "reaches it" if model.best_score_ <= best else f"stops at {model.best_score_:.5g}"
        yield f"sampling={sampling!r} {outcome} after {model.n_estimators_} rounds and {own:.2f} s"


def sampling_cost(table: str, settings: Settings) -> Iterator[str | Verdict]:
    problem = tables.load(table, settings.tables)
    train, test = problem.split(0)
    job = make_job(problem, train, [], MOST_ROUNDS, settings.threads)
    valid = problem.rows(test), problem.target[test]
    models = {
        own: bc.Booster(**boostcore_parameters(job), sampling=own) for own in ("auto", "none")
    }
    fits = {
        own: partial(model.fit, job.features, job.target, valid=valid)
        for own, model in models.items()
    }
    sampled, whole = (own.seconds for own in time_in_turn(fits, settings.repeats).values())
    losses = [float(np.min(list(model.history_.values()))) for model in models.values()]
    yield f"auto {sampled:.2f} s and {losses[0]:.5g}; none {whole:.2f} s and {losses[1]:.5g}"
    yield Verdict("time of auto over none", sampled / whole, 1.05, False)
    yield Verdict("best loss of auto over none", losses[0] / losses[1], 1.015, False)


CASES: dict[str, Case] = {
    "threads": threads,
    "ten_times_the_rows": partial(growth, (200_000, 28), (2_000_000, 28)),
    "ten_times_the_columns": partial(growth, (100_000, 28), (100_000, 280)),
    **{
        f"switches_{table}": partial(switches, table)
        for table in ("adult", "sepsis", "kddcup99", "flights_one_hot", "mostly_missing")
    },
    **{
        f"best_loss_{table}": partial(to_best_loss, table)
        for table in ("dense_1m", "sepsis", "flights", "beijing_pm25")
    },
    **{
        f"sampling_{table}": partial(sampling_cost, table)
        for table in [
            "dense_1m",
            "skewed_1m",
            "sepsis",
            "flights",
            "flights_one_hot",
            "beijing_pm25",
            "kddcup99",
            "imbalanced",
            "mostly_missing",
            "many_levels",
        ]
    },
}

if __name__ == "__main__":
    run_cases(__doc__, CASES)
