"""Times the scoring of one LightGBM model by boostcore, lignum, oneDAL and LightGBM."""

import importlib.util
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import boostcore as bc
from bench import tables
from bench.duel import Case, Settings, run_cases, time_in_turn
from bench.targets import Verdict
from boostcore._types import Array
from datasets import generators

TREES, TRAINING_ROWS, BATCH_ROWS = 300, 50_000, 200_000
BATCH_SPEEDS = {31: 4, 255: 2}
PEERS = ("lignum", "oneDAL")
SECONDS_PER_TIMING = 0.1

Predict = Callable[[Array], Any]


def _train(data: Any, target: Array, leaves: int, objective: str, threads: int) -> Any:
    import lightgbm

    parameters = {
        "objective": objective,
        "num_leaves": leaves,
        "num_threads": threads,
        "verbose": -1,
    }
    return lightgbm.train(parameters, lightgbm.Dataset(data, target), TREES)


def _engines(peer: Any, sample: Array, threads: int, folder: Path) -> dict[str, Predict]:
    peer.save_model(folder / "model.txt")
    ours = bc.from_lightgbm(folder / "model.txt")
    ours.n_jobs = threads
    engines: dict[str, Predict] = {
        "boostcore": ours.predict,
        "lightgbm": partial(peer.predict, num_threads=threads),
    }
    if importlib.util.find_spec("lignum"):
        lignum = importlib.import_module("lignum").load(str(folder / "model.txt"))
        lignum.compile(work_dir=str(folder))
        lignum.autotune(sample, n_jobs=threads)  # it then uses its interpreter where that is faster
        engines["lignum"] = partial(lignum.predict, n_jobs=threads)
    if importlib.util.find_spec("daal4py"):
        importlib.import_module("daal4py").daalinit(threads)
        engines["oneDAL"] = importlib.import_module("daal4py.mb").convert_model(peer).predict_proba
    return engines


def _seconds_per_call(
    engines: dict[str, Predict], batches: dict[str, list[Any]], repeats: int
) -> dict[str, float]:
    """Each engine goes through its different batches, so that no branch is learned by heart."""

    def run(predict: Predict, own: list[Any]) -> float:
        start, calls = time.perf_counter(), 0
        while not calls or time.perf_counter() - start < SECONDS_PER_TIMING:
            for batch in own:
                predict(batch)
            calls += len(own)
        return (time.perf_counter() - start) / calls

    runs = {name: partial(run, predict, batches[name]) for name, predict in engines.items()}
    timings = [time_in_turn(runs, 1) for _ in range(repeats)]
    return {name: float(np.median([own[name].result for own in timings])) for name in engines}


def arrays(leaves: int, settings: Settings) -> Iterator[str | Verdict]:
    features, target = generators.dense(TRAINING_ROWS + BATCH_ROWS)
    peer = _train(
        features[:TRAINING_ROWS], target[:TRAINING_ROWS], leaves, "binary", settings.threads
    )
    rows = features[TRAINING_ROWS:]
    with tempfile.TemporaryDirectory() as folder:
        engines = _engines(peer, rows[:10_000], settings.threads, Path(folder))
        for size in (1, 10, 100, 1000, 10_000, BATCH_ROWS):
            batches = [
                rows[start : start + size]
                for start in range(0, max(size, min(500 * size, 10_000)), size)
            ]
            seconds = _seconds_per_call(engines, dict.fromkeys(engines, batches), settings.repeats)
            yield f"{size:,} rows, µs a call: " + ", ".join(
                f"{name} {own * 1e6:,.1f}" for name, own in seconds.items()
            )
            if others := [seconds[name] for name in PEERS if name in seconds]:
                speed = {1: 2, BATCH_ROWS: BATCH_SPEEDS[leaves]}.get(size, 1)
                yield Verdict(
                    "speed over the fastest peer", min(others) / seconds["boostcore"], speed
                )


def one_dict(settings: Settings) -> Iterator[str | Verdict]:
    problem = tables.load("flights", settings.tables)
    frame = problem.features[::10].to_pandas()
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    peer = _train(frame, problem.target[::10], 31, "regression", settings.threads)
    engines = {"boostcore": bc.from_lightgbm(peer).predict, "lightgbm": peer.predict}
    batches = {
        "boostcore": problem.features[:100].to_pylist(),
        "lightgbm": [frame[row : row + 1] for row in range(100)],
    }
    seconds = _seconds_per_call(engines, batches, settings.repeats)
    yield "µs a call: " + ", ".join(f"{name} {own * 1e6:,.1f}" for name, own in seconds.items())
    yield Verdict("speed over LightGBM on a frame", seconds["lightgbm"] / seconds["boostcore"], 10)


CASES: dict[str, Case] = {
    f"leaves_{leaves}": partial(arrays, leaves) for leaves in BATCH_SPEEDS
} | {"dict": one_dict}

if __name__ == "__main__":
    run_cases(__doc__, CASES)
