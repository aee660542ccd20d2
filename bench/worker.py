"""One timed fit. Each engine runs in its own process, so no library's threads disturb another's."""

import ctypes
import gc
import pickle
import re
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from bench.engines import ENGINES, Job
from bench.problem import Problem

_warm_engines: set[str] = set()


@dataclass(frozen=True)
class Measurement:
    seconds: float
    loss: float
    peak_bytes: int | None  # over what the process held before the fit; known on Linux


def memory_bytes(field: str) -> int:
    match = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) * 1024


def start_watching_memory() -> int | None:
    """Hands freed memory back, restarts the kernel's high-water mark, and gives what is held."""
    gc.collect()
    if sys.platform != "linux":
        return None
    pa.default_memory_pool().release_unused()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return memory_bytes("VmRSS")


def make_job(problem: Problem, rows: Any, categories: list[int], rounds: int, threads: int) -> Job:
    return Job(
        problem.rows(rows),
        problem.target[rows],
        categories,
        problem.objective,
        problem.class_count,
        problem.leaves,
        rounds,
        threads,
    )


def measure(
    name: str, mode: dict[str, Any], problem_file: Path, split: int, rounds: int, threads: int
) -> Measurement:
    warnings.simplefilter("ignore")
    engine = ENGINES[name]
    problem: Problem = pickle.loads(problem_file.read_bytes())
    categories: list[int] = []
    if engine.module != "boostcore":
        problem, categories = problem.as_numbers()
    train, held_out = problem.split(split)
    if name not in _warm_engines:  # imports and thread start-up are not part of a fit
        engine.fit(make_job(problem, train, categories, 1, threads), **mode)
        _warm_engines.add(name)
    job = make_job(problem, train, categories, rounds, threads)

    held = start_watching_memory()
    start = time.perf_counter()
    predict = engine.fit(job, **mode)
    seconds = time.perf_counter() - start
    peak = None if held is None else max(0, memory_bytes("VmHWM") - held)
    return Measurement(seconds, problem.loss(held_out, predict(problem.rows(held_out))), peak)
