"""What the benchmarks of single features share: interleaved timings, and a command line."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import boostcore as bc
from bench.engines import Job, boostcore_parameters
from bench.race import SETTLE_SECONDS
from bench.targets import Verdict


class Timing(NamedTuple):
    seconds: float  # the median
    result: Any  # of the last run


class Settings(NamedTuple):
    tables: Path
    repeats: int
    threads: int


Case = Callable[[Settings], Iterable[str | Verdict]]


def booster(job: Job, **changes: Any) -> bc.Booster:
    """With the peers' settings, which sample no rows."""
    settings: dict[str, Any] = {**boostcore_parameters(job), "sampling": "none", **changes}
    return bc.Booster(**settings)


def time_in_turn(contenders: Mapping[str, Callable[[], Any]], repeats: int) -> dict[str, Timing]:
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    results = {}
    for _ in range(repeats):
        for name, run in contenders.items():
            time.sleep(SETTLE_SECONDS)
            start = time.perf_counter()
            results[name] = run()
            seconds[name].append(time.perf_counter() - start)
    return {name: Timing(statistics.median(own), results[name]) for name, own in seconds.items()}


def fastest(timings: Mapping[str, Timing], prefix: str) -> Timing:
    return min(
        (own for name, own in timings.items() if name.startswith(prefix)),
        key=lambda own: own.seconds,
    )


def run_cases(description: str | None, cases: Mapping[str, Case]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="any of: " + ", ".join(cases))
    parser.add_argument("--tables-dir", type=Path, default=Path("datasets"))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=bc.build_info()["threads"])
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"there is no case {unknown.pop()!r}")
    settings = Settings(arguments.tables_dir, max(arguments.repeats, 1), arguments.threads)
    for name in arguments.cases or cases:
        print(name, flush=True)
        try:
            for line in cases[name](settings):
                print(f"  {line}", flush=True)
        except FileNotFoundError as error:
            print(f"  skipped: there is no {error.filename}")
        except ModuleNotFoundError as error:
            print(f"  skipped: {error.name} is not installed")
