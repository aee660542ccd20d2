"""Fits on a local Dask cluster: time, memory, and the traffic that the cost model predicts."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, pairwise
from typing import Any

import numpy as np

from bench import engines
from bench.duel import Settings, booster, run_cases, time_in_turn
from bench.problem import Problem
from bench.targets import Verdict
from bench.worker import memory_bytes, start_watching_memory
from datasets import generators

ROWS, HELD_OUT_ROWS, COLUMNS, LEAVES, ROUNDS = 10_000_000, 200_000, 28, 31, 100
PARTITIONS_PER_WORKER, MEGABYTE = 5, 1e6


@contextlib.contextmanager
def cluster_of(workers: int) -> Iterator[Any]:
    import distributed

    options: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with distributed.Client(
        n_workers=workers, threads_per_worker=1, silence_logs=logging.ERROR, **options
    ) as client:
        client.run(exec, "import boostcore._cluster.training")  # imports are not part of a fit
        yield client


def dealt_out(client: Any, values: Any) -> Any:
    """A Dask array or DataFrame in memory, with its partitions on each worker in turn."""
    import dask.array
    import dask.dataframe

    workers = sorted(client.nthreads())
    ends = np.linspace(0, len(values), PARTITIONS_PER_WORKER * len(workers) + 1, dtype=int)
    parts = [values[start:stop] for start, stop in pairwise(ends)]
    futures = [
        client.scatter(part, workers=worker, direct=True, hash=False)
        for part, worker in zip(parts, cycle(workers))
    ]
    if not isinstance(values, np.ndarray):
        return dask.dataframe.from_delayed(futures, values[:0], verify_meta=False).persist()
    pairs = zip(futures, parts, strict=True)
    blocks = [dask.array.from_delayed(own, part.shape, part.dtype) for own, part in pairs]
    return dask.array.concatenate(blocks).persist()


def fit_boostcore(job: engines.Job, threads: int | None = None, sampling: str = "none") -> Any:
    return booster(job, n_jobs=threads, sampling=sampling).fit(job.features, job.target)


def fit_lightgbm(job: engines.Job) -> Any:
    from lightgbm.dask import DaskLGBMClassifier

    settings = engines.lightgbm_parameters(job) | {"force_row_wise": True}
    del settings["num_threads"]
    model = DaskLGBMClassifier(n_estimators=job.rounds, tree_learner="data", **settings)
    return model.fit(job.features, job.target)


def fit_xgboost(client: Any, job: engines.Job) -> Any:
    from xgboost import dask

    data = dask.DaskQuantileDMatrix(
        client, job.features, job.target, max_bin=engines.MAX_BIN, enable_categorical=True
    )
    settings = engines.xgboost_parameters(job) | {"nthread": 1}
    return dask.train(client, settings, data, job.rounds)["booster"]


def _table(rows: int) -> tuple[Problem, engines.Job]:
    features, target = generators.dense(rows + HELD_OUT_ROWS, COLUMNS)
    problem = Problem("dense", "binary", features, target.astype(np.float32), rows)
    job = engines.Job(features[:rows], problem.target[:rows], [], "binary", 2, LEAVES, ROUNDS, 1)
    return problem, job


def spread_job(client: Any, job: engines.Job) -> engines.Job:
    own = {name: dealt_out(client, getattr(job, name)) for name in ("features", "target")}
    return replace(job, **own)


def _peak_megabytes(client: Any, fit: Callable[[], Any]) -> tuple[Any, float]:
    """The most that any process took beyond what it held. Without a client, this one."""
    everywhere = client.run if client else lambda function, *rest: {"": function(*rest)}
    held, model = everywhere(start_watching_memory), fit()
    peaks = everywhere(memory_bytes, "VmHWM")
    return model, max(peaks[name] - held[name] for name in peaks) / MEGABYTE


def threads(settings: Settings) -> Iterator[str | Verdict]:
    """Two workers of one thread beside two threads."""
    _, job = _table(ROWS)
    with cluster_of(2) as client:
        spread = spread_job(client, job)
        for sampling in ("none", "auto"):
            fits = {
                "threads": partial(_peak_megabytes, None, partial(fit_boostcore, job, 2, sampling)),
                "workers": partial(
                    _peak_megabytes, client, partial(fit_boostcore, spread, None, sampling)
                ),
            }
            alone, shared = (timings := time_in_turn(fits, settings.repeats)).values()
            for name, own in timings.items():
                yield f"sampling={sampling}, {name}: {own.seconds:.1f} s, {own.result[1]:.0f} MB"
            yield f"same trees: {alone.result[0].trees().equals(shared.result[0].trees())}"
            yield Verdict("time over two threads", shared.seconds / alone.seconds, 1.4, False)
            allowed = round(1.3 * alone.result[1] / 2 + 300)
            yield Verdict("megabytes on a worker", shared.result[1], allowed, False)


def peers(settings: Settings) -> Iterator[str | Verdict]:
    problem, job = _table(ROWS)
    with cluster_of(2) as client:
        spread = spread_job(client, job)
        fits: dict[str, Callable[[], Any]] = {
            "boostcore": partial(fit_boostcore, spread),
            "lightgbm.dask": lambda: fit_lightgbm(spread).booster_,
            "xgboost.dask": partial(fit_xgboost, client, spread),
        }
        timings = time_in_turn(fits, settings.repeats)
    held_out = problem.split(0)[1]
    for name, (seconds, model) in timings.items():
        predictions = getattr(model, "inplace_predict", model.predict)(problem.rows(held_out))
        yield f"{name}: {seconds:.1f} s, log loss {problem.loss(held_out, predictions):.5f}"
    ours, *others = (own.seconds for own in timings.values())
    yield Verdict("speed over the faster peer", min(others) / ours, 2)


def modelled_traffic(workers: int, columns: int, leaves: int) -> tuple[int, int]:
    """For one tree: the merges, and the bytes that the busiest worker sends."""
    one_copy = (leaves - 1) * columns * 256 * 24 + 512 * 8 + (2 * leaves - 1) * 32
    return leaves + 3, one_copy * math.ceil(math.log2(workers))


def _counters() -> tuple[int, int]:
    from boostcore._cluster.exchange import Links

    return max(((own.merges, own.bytes_sent) for own in Links._by_name.values()), default=(0, 0))


def _two_fits(client: Any, job: engines.Job) -> Any:
    """What each further round takes: merges, bytes and seconds."""
    totals = []

    def note(rounds: int, index: int, _: object) -> None:
        if index == rounds - 1:
            totals.append([*max(client.run(_counters).values()), time.perf_counter() - began])

    for rounds in (10, 10, 50):  # the first warms up
        began = time.perf_counter()
        model = booster(job, n_estimators=rounds)
        model.fit(job.features, job.target, callbacks=partial(note, rounds))
    return np.subtract(totals[2], totals[1]) / 40


def traffic(settings: Settings) -> Iterator[str]:
    """On so few rows that the time is that of merging."""
    for workers, columns, leaves in [(2, 28, 31), (2, 112, 31), (2, 28, 127), (4, 28, 31)]:
        features, target = generators.dense(40_000, columns)
        with cluster_of(workers) as client:
            job = spread_job(client, engines.Job(features, target, [], "binary", 2, leaves, 0, 1))
            merges, sent, seconds = _two_fits(client, job)
        expected = modelled_traffic(workers, columns, leaves)
        yield (
            f"{workers} workers, {columns} columns, {leaves} leaves: {merges:.1f} merges "
            f"({expected[0]} modelled), {sent / MEGABYTE:.2f} MB ({expected[1] / MEGABYTE:.2f}) "
            f"a tree; {1000 * seconds / merges:.2f} ms a merge"
        )


if __name__ == "__main__":
    run_cases(__doc__, {"threads": threads, "peers": peers, "traffic": traffic})
