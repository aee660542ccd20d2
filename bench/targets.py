"""The project's speed and loss targets, judged on one table's results."""

from collections.abc import Iterator
from dataclasses import dataclass

from bench.engines import PEERS
from bench.race import Result

OVER_LIGHTGBM = {
    "dense_1m": 3,
    "dense_5m": 3,
    "skewed_1m": 3,
    "flights": 2,
    "adult": 2,
    "beijing_pm25": 2,
}
OVER_FASTEST_PEER, OVER_FASTEST_PEER_ON_AVERAGE = 2, 2.5
LOSS_OVER_LIGHTGBM = 1.01
LARGE_TABLES = {"dense_1m", "dense_5m", "skewed_1m", "sepsis"}


@dataclass(frozen=True)
class Verdict:
    claim: str
    measured: float
    target: float
    at_least: bool = True

    def __str__(self) -> str:
        met = self.measured >= self.target if self.at_least else self.measured <= self.target
        bound = "at least" if self.at_least else "at most"
        outcome = "met   " if met else "MISSED"
        return f"{outcome} {self.claim}: {self.measured:.3f} ({bound} {self.target})"


def fastest_peer(results: list[Result]) -> Result | None:
    peers = [result for result in results if result.engine in PEERS and result.learned]
    return min(peers, key=lambda result: result.seconds, default=None)


def judge(results: list[Result]) -> Iterator[Verdict]:
    table = results[0].table
    found: dict[str, Result | None] = {result.engine: result for result in results}
    found["the fastest peer"] = fastest_peer(results)
    large = table in LARGE_TABLES
    # Ours, the other, how many times as fast, and the highest ratio of losses.
    comparisons = [
        ("boostcore", "lightgbm", OVER_LIGHTGBM.get(table), LOSS_OVER_LIGHTGBM),
        ("boostcore", "the fastest peer", OVER_FASTEST_PEER, None),
        ("boostcore-goss", "lightgbm-goss", 3, 1.0),
        ("boostcore-auto", "boostcore", 0.95, None),
        ("boostcore-auto", "lightgbm", 8 if large else None, None),
        ("boostcore-auto", "the fastest peer", 5 if large else None, None),
    ]
    for our_name, other_name, speed, loss in comparisons:
        ours, other = found.get(our_name), found.get(other_name)
        if ours and other and speed:
            yield Verdict(
                f"speed of {our_name} over {other_name}", other.seconds / ours.seconds, speed
            )
        if ours and other and loss:
            yield Verdict(
                f"loss of {our_name} over {other_name}", ours.loss / other.loss, loss, False
            )
