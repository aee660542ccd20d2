"""The cost of getting data in, beside LightGBM's: `python -m bench.ingest [SUITE...]`."""

import argparse
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import boostcore as bc
from bench.duel import booster
from bench.engines import MAX_BIN, Job, lightgbm_parameters
from bench.targets import Verdict
from bench.worker import memory_bytes
from boostcore import _core
from datasets import generators

GROUP_ROWS = 1_000_000
LEAVES = 31


@dataclass(frozen=True)
class Run:
    ready_seconds: float
    seconds: float
    peak_bytes: int  # of the whole process, interpreter and libraries included


def _columns(features: Any) -> dict[str, Any]:
    return {f"f{index}": np.ascontiguousarray(column) for index, column in enumerate(features.T)}


def write_table(path: Path, rows: int, columns: int) -> None:
    """Normal float32 columns, and two classes that follow one rule throughout."""
    writer = None
    for seed, start in enumerate(range(0, rows, GROUP_ROWS)):
        rng = np.random.default_rng(seed)
        features = rng.standard_normal((columns, min(GROUP_ROWS, rows - start)), np.float32)
        target = features[0] * features[1] + features[2] > rng.logistic(size=features.shape[1])
        table = pa.table(_columns(features.T) | {"target": target.astype(np.int8)})
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    assert writer
    writer.close()


def _settings(rounds: int, threads: int) -> Job:
    return Job(None, np.empty(0), [], "binary", 2, LEAVES, rounds, threads)


def ready_boostcore(path: Path, rounds: int, threads: int) -> Callable[[], object]:
    data = bc.Dataset(path, "target", max_bin=MAX_BIN, n_jobs=threads, verbose=False)
    data._layout(True, 0.0, _core.Pool(threads))
    return lambda: booster(_settings(rounds, threads)).fit(data)


def ready_lightgbm(path: Path, rounds: int, threads: int) -> Callable[[], object]:
    """Column-wise, which takes least memory and needs no second layout; the table is let go."""
    import lightgbm

    params = lightgbm_parameters(_settings(rounds, threads)) | {"force_col_wise": True}
    table = pq.read_table(path)
    data = lightgbm.Dataset(table.drop_columns("target"), table["target"], params=params)
    data.construct()
    del table
    pa.default_memory_pool().release_unused()
    return lambda: lightgbm.train(params, data, rounds)


ENGINES = {"boostcore": ready_boostcore, "lightgbm": ready_lightgbm}


def _peak_bytes() -> int:
    if sys.platform == "linux":  # there, ru_maxrss starts from the parent's
        return memory_bytes("VmHWM")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _measure(engine: str, path: Path, rounds: int, threads: int) -> Run:
    __import__(engine)  # outside the timing
    pa.set_cpu_count(threads)
    start = time.perf_counter()
    train = ENGINES[engine](path, rounds, threads)
    ready = time.perf_counter()
    train()
    return Run(ready - start, time.perf_counter() - start, _peak_bytes())


def _from_file(engines: list[str], shape: tuple[int, int], options: Any) -> dict[str, Run]:
    """Each run in a fresh process. Times are medians, and the peak is the highest."""
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        path = Path(folder, "table.parquet")
        write_table(path, *shape)
        print(f"{shape[0]:,} x {shape[1]}, {path.stat().st_size / 1e9:.1f} GB of Parquet")
        for engine in engines * options.repeats:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                task = process.submit(_measure, engine, path, options.rounds, options.threads)
                runs[engine].append(task.result())
    results = {}
    for engine, own in runs.items():
        results[engine] = run = Run(
            statistics.median(run.ready_seconds for run in own),
            statistics.median(run.seconds for run in own),
            max(run.peak_bytes for run in own),
        )
        print(
            f"  {engine:10} ready in {run.ready_seconds:.2f} s, {options.rounds} rounds done at "
            f"{run.seconds:.2f} s, peak {run.peak_bytes / 1e6:,.0f} MB"
        )
    return results


def file(options: Any) -> Iterator[Verdict]:
    rows, columns = int(10_000_000 * options.scale), 50
    ours, theirs = _from_file(list(ENGINES), (rows, columns), options).values()
    allowed = 400e6 + 2.5 * rows * columns + 64 * rows
    yield Verdict("peak memory over LightGBM's", ours.peak_bytes / theirs.peak_bytes, 0.5, False)
    yield Verdict("peak memory in MB", ours.peak_bytes / 1e6, allowed / 1e6, False)
    yield Verdict("speed to ready over LightGBM's", theirs.ready_seconds / ours.ready_seconds, 3)


def huge(options: Any) -> Iterator[Verdict]:
    (ours,) = _from_file(["boostcore"], (int(100_000_000 * options.scale), 28), options).values()
    yield Verdict("peak memory in GiB", ours.peak_bytes / 2**30, 16, False)


def frames(options: Any) -> Iterator[Verdict]:
    """Always 100 rounds, as in the other benchmarks."""
    import polars as pl

    features, target = generators.dense(int(1_000_000 * options.scale))
    table = pa.table(_columns(features))
    inputs = {
        "numpy": features,
        "numpy by columns": np.asfortranarray(features),
        "arrow": table,
        # As pyarrow.parquet.read_table leaves it.
        "arrow in chunks": pa.Table.from_batches(table.to_batches(1 << 17)),
        "pandas": table.to_pandas(),
        "polars": pl.from_arrow(table),
    }
    seconds = defaultdict(list)

    def timed(key: tuple[str, str], call: Callable[..., Any], *arguments: Any) -> Any:
        start = time.perf_counter()
        result = call(*arguments)
        seconds[key].append(time.perf_counter() - start)
        return result

    for _ in range(options.repeats):
        for name, data in inputs.items():
            model = timed((name, "fit"), booster(_settings(100, options.threads)).fit, data, target)
        for name, data in [*inputs.items()] * 5:
            timed((name, "predict"), model.predict, data)
    median = {key: statistics.median(own) for key, own in seconds.items()}
    print(f"{len(target):,} x {features.shape[1]} in memory")
    for name in inputs:
        print(
            f"  {name:18} fit {median[name, 'fit']:.3f} s, predict {median[name, 'predict']:.4f} s"
        )
    for (name, call), own in median.items():
        if not name.startswith("numpy"):
            yield Verdict(
                f"{call} from {name} over NumPy", own / median["numpy", call], 1.15, False
            )


SUITES = {suite.__name__: suite for suite in (file, frames, huge)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.ingest", description=__doc__)
    parser.add_argument(
        "suites",
        nargs="*",
        metavar="SUITE",
        help="file (10M x 50) and frames (1M x 28) by default; huge (100M x 28) writes 13 GB",
    )
    parser.add_argument("--rounds", type=int, default=10, help="for the fits from files")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=_core.thread_count(None))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--folder", help="for the generated files; by default a temporary one")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite {unknown.pop()!r}; choose from {', '.join(SUITES)}")
    for name in options.suites or ["file", "frames"]:
        for verdict in SUITES[name](options):
            print(f"  {verdict}", flush=True)


if __name__ == "__main__":
    main()
