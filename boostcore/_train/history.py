"""What the rounds of one fit gave, and which of them was best."""

from typing import Any, NamedTuple


class Round(NamedTuple):
    """Recorded in one step, so that an interrupt cannot leave half of it."""

    trees: list[Any]  # as the method keeps them, unless it does so elsewhere
    values: dict[str, float]
    sampler: dict[str, Any] | None = None  # its state after this round
    largest_step: float = 0.0  # in boosting, a leaf value beyond this means divergence


class History:
    def __init__(self, metric_signs: dict[str, int]) -> None:
        self._signs = metric_signs
        self.rounds: list[Round] = []
        self.before: dict[str, float] | None = None  # with no round, where that may be the best
        self._best = self._compared = 0

    def __len__(self) -> int:
        return len(self.rounds)

    def value_after(self, rounds: int) -> float | None:
        values = self.rounds[rounds - 1].values if rounds else self.before
        return values[next(iter(self._signs))] if values else None

    def best_rounds(self) -> int:
        """The fewest rounds that give the best first metric."""
        sign = next(iter(self._signs.values()))
        for rounds in range(self._compared + 1, len(self) + 1):
            value, best = self.value_after(rounds), self.value_after(self._best)
            if best is None or (value is not None and sign * value < sign * best):
                self._best = rounds
            self._compared = rounds
        return self._best

    def curves(self) -> dict[str, list[float]]:
        return {name: [one.values[name] for one in self.rounds] for name in self._signs}
