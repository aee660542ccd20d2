"""What losses and metrics read about each row."""

from dataclasses import dataclass, fields

from boostcore._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Truth:
    targets: Floats  # rows, or rows x targets in column order; classes as their positions
    weights: Floats | None = None
    offsets: Floats | None = None
    queries: Array | None = None

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def columns(self) -> list[Floats]:
        return [self.targets] if self.targets.ndim == 1 else list(self.targets.T)

    def less_offsets(self, column: Floats) -> Floats:
        return column if self.offsets is None else column - self.offsets

    def take(self, rows: Array) -> "Truth":
        own = (getattr(self, field.name) for field in fields(self))
        targets, *others = (None if part is None else part.T.take(rows, -1).T for part in own)
        assert targets is not None
        return Truth(targets, *others)
