"""Judges calls beside their fastest peers, and ranks the outcomes."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench.duel import Settings, run_cases, time_in_turn
from bench.interface_tables import Sample, Shape

# Fit, predict and SHAP must be this fast. Anything else must be no slower, or else brief.
CORE_SPEED, BRIEF_SECONDS = 2, 0.1

Calls = Mapping[str, Callable[[], Any]]


class Outcome(NamedTuple):
    task: str
    seconds: float
    peer: str
    peer_seconds: float
    is_core: bool

    @property
    def speed(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def margin(self) -> float:
        """At least 1 where the target is met."""
        if self.is_core:
            return self.speed / CORE_SPEED
        return max(self.speed, BRIEF_SECONDS / self.seconds)

    def __str__(self) -> str:
        own = (
            f"{'met   ' if self.margin >= 1 else 'MISSED'} {self.task:44}{self.seconds * 1e3:9.1f}"
        )
        beside = f"{self.speed:6.2f}x {self.peer} ({self.peer_seconds * 1e3:.1f} ms)"
        return f"{own} ms {beside if self.peer else '  no peer'}"


class Judge(NamedTuple):
    repeats: int

    def seconds(self, calls: Calls) -> dict[str, float]:
        return {name: own.seconds for name, own in time_in_turn(calls, self.repeats).items()}

    def race(self, ours: Calls, peers: Calls, is_core: bool = False) -> Iterator[Outcome]:
        """Each of `ours` beside the fastest of `peers`."""
        seconds = self.seconds({**ours, **peers})
        best = min(peers, key=seconds.__getitem__, default="")
        for task in ours:
            yield Outcome(task, seconds[task], best, seconds.get(best, 0), is_core)


Group = Callable[[Judge, Sample], Iterator[Outcome]]


def rank(description: str | None, groups: list[Group], shapes: Mapping[str, Shape]) -> None:
    outcomes: list[Outcome] = []

    def run(group: Group, size: str, settings: Settings) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:
            sample = Sample(shapes[size], settings.threads, Path(folder))
            for own in group(Judge(settings.repeats), sample):
                outcomes.append(own._replace(task=f"{own.task}, {size}"))
                yield str(outcomes[-1])

    run_cases(
        description,
        {f"{own.__name__}_{size}": partial(run, own, size) for size in shapes for own in groups},
    )
    print("ranked, from the furthest below its target")
    for own in sorted(outcomes, key=lambda own: own.margin):
        print(f"  {own}")
