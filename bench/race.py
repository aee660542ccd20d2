"""Runs the engines in turn on one table, several times over."""

import importlib
import multiprocessing
import os
import pickle
import statistics
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.engines import ENGINES
from bench.problem import Problem
from bench.worker import Measurement, measure
from boostcore._wording import first_line

# OpenMP's threads spin for a while after their work, which would slow the next engine.
SETTLE_SECONDS = 0.05


@dataclass(frozen=True)
class Result:
    table: str
    engine: str
    seconds: float  # the median
    loss: float  # the mean
    peak_bytes: int | None
    learned: bool
    repeats: int


def _try_import(module: str) -> None:
    importlib.import_module(module)


class Race:
    def __init__(self, engines: Iterable[str], threads: int) -> None:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self._threads = threads
        self._processes: dict[str, ProcessPoolExecutor] = {}
        self.engines = []
        for name in engines:
            try:
                self._process(name).submit(_try_import, ENGINES[name].module).result()
                self.engines.append(name)
            except (ImportError, OSError) as error:
                print(f"skipped {name}: not installed ({first_line(error)})", flush=True)

    def _process(self, name: str) -> ProcessPoolExecutor:
        module = ENGINES[name].module
        if module not in self._processes:
            self._processes[module] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return self._processes[module]

    def close(self) -> None:
        for process in self._processes.values():
            process.shutdown()

    def _measure(
        self, name: str, mode: dict[str, Any], file: Path, split: int, rounds: int
    ) -> Measurement:
        time.sleep(SETTLE_SECONDS)
        try:
            return (
                self._process(name)
                .submit(measure, name, mode, file, split, rounds, self._threads)
                .result()
            )
        except BrokenExecutor:
            del self._processes[ENGINES[name].module]
            raise

    def run(self, problem: Problem, repeats: int, rounds: int) -> list[Result]:
        """Each repeat has its own random split. The first also picks each engine's best mode."""
        modes = {name: ENGINES[name].modes for name in self.engines}
        runs: dict[str, list[Measurement]] = {name: [] for name in self.engines}
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "problem")
            file.write_bytes(pickle.dumps(problem))
            for split in range(repeats):
                for name in list(runs):
                    try:
                        tried = [
                            self._measure(name, mode, file, split, rounds) for mode in modes[name]
                        ]
                    except Exception as error:
                        if ENGINES[name].module == "boostcore":
                            raise
                        print(f"skipped {name} on {problem.name}: {first_line(error)}", flush=True)
                        del runs[name]
                        continue
                    best = min(tried, key=lambda run: run.seconds)
                    modes[name] = [modes[name][tried.index(best)]]
                    runs[name].append(best)
        return _summarise(problem, runs)


def _summarise(problem: Problem, runs: dict[str, list[Measurement]]) -> list[Result]:
    losses = {name: statistics.mean(run.loss for run in own) for name, own in runs.items()}
    # An engine has learned if it got at least halfway from a constant to the best loss.
    best = min(losses.values(), default=0.0)
    halfway = max(best * 1.05, (best + problem.constant_loss()) / 2)
    return [
        Result(
            problem.name,
            name,
            statistics.median(run.seconds for run in own),
            losses[name],
            max((run.peak_bytes for run in own if run.peak_bytes is not None), default=None),
            losses[name] <= halfway,
            len(own),
        )
        for name, own in runs.items()
    ]
