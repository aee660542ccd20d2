"""What losses and metrics read about each row."""

from dataclasses import dataclass

from boostcore._data.share import Share
from boostcore._data.team import Team
from boostcore._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Truth:
    targets: Floats  # rows, or rows x targets in column order; classes as their positions
    weights: Floats | None = None
    offsets: Floats | None = None
    queries: Array | None = None
    placed: Share | None = None  # None stands for a whole table

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def share(self) -> Share:
        return self.placed or Share.whole(len(self))

    @property
    def team(self) -> Team:
        return self.share.team

    @property
    def columns(self) -> list[Floats]:
        return [self.targets] if self.targets.ndim == 1 else list(self.targets.T)

    def less_offsets(self, column: Floats) -> Floats:
        return column if self.offsets is None else column - self.offsets

    def mean(self, values: Floats) -> float:
        return self.team.mean(values, self.weights)

    def take(self, rows: Array) -> "Truth":
        weights, offsets, queries = (
            None if part is None else part.take(rows)
            for part in (self.weights, self.offsets, self.queries)
        )
        targets = self.targets.T.take(rows, -1).T
        return Truth(targets, weights, offsets, queries, self.share.take(rows))
