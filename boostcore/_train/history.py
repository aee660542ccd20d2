"""What the rounds of one fit gave, and which of them was best."""

from typing import Any, NamedTuple

from boostcore._loss.scoring import Metric


class Round(NamedTuple):
    """Recorded in one step, so that an interrupt cannot leave half of it."""

    trees: list[Any]  # as the method keeps them, unless it does so elsewhere
    values: dict[str, float]
    sampler: dict[str, Any] | None = None  # its state after this round


class History:
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics
        self.rounds: list[Round] = []
        self.before: dict[str, float] | None = None  # an earlier model's values, which may be best
        self._best = self._compared = 0

    def __len__(self) -> int:
        return len(self.rounds)

    def value_after(self, rounds: int) -> float | None:
        values = self.rounds[rounds - 1].values if rounds else self.before
        return values[self._metrics[0].name] if values else None

    def best_rounds(self) -> int:
        """The fewest rounds that give the best first metric."""
        sign = self._metrics[0].sign
        for rounds in range(self._compared + 1, len(self) + 1):
            value, best = self.value_after(rounds), self.value_after(self._best)
            if best is None or (value is not None and sign * value < sign * best):
                self._best = rounds
            self._compared = rounds
        return self._best

    def curves(self) -> dict[str, list[float]]:
        return {m.name: [one.values[m.name] for one in self.rounds] for m in self._metrics}
