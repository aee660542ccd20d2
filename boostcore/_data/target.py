"""A target's values, and their reading as numbers or as classes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boostcore._data.columns import Column, as_numpy, as_objects, kind_of
from boostcore._data.share import Share
from boostcore._data.team import Team
from boostcore._types import Array, Floats, Mask
from boostcore._wording import some
from boostcore.errors import DataError

MAX_CLASSES = 10_000
# Squares of differences must stay well within float64.
LARGEST_TARGET, SMALLEST_SPREAD = 1e100, 1e-100


class Origin(NamedTuple):
    """Which of a table's rows some values belong to, for errors to name."""

    share: Share
    kept: Mask | None

    def refuse(self, subject: str, bad: Mask, problem: str, remedy: str) -> None:
        if not (count := self.share.team.added(int(np.count_nonzero(bad)))):
            return
        numbers = self.share.numbers()
        first, _ = self.share.team.span((numbers if self.kept is None else numbers[self.kept])[bad])
        others = f" and {count - 1:,} more" if count > 1 else ""
        raise DataError(f"{subject} is {problem} in row {first}{others}. {remedy}")


@dataclass(frozen=True)
class Target:
    subject: str  # how errors refer to it
    origin: Origin
    values: Array  # finite numbers, or positions in `labels`
    labels: Array | None = None  # sorted; for text and category columns

    @property
    def team(self) -> Team:
        return self.origin.share.team

    def refuse(self, bad: Mask, problem: str, remedy: str) -> None:
        self.origin.refuse(self.subject, bad, problem, remedy)

    def take(self, rows: Array) -> "Target":
        origin = Origin(Share.whole(len(rows)), None)
        if self.labels is None:
            return Target(self.subject, origin, self.values[rows])
        occurring, values = np.unique(self.values[rows], return_inverse=True)
        return Target(self.subject, origin, values, self.labels[occurring])

    def is_probabilities(self) -> bool:
        return self.has_fractions() and self.team.all((self.values >= 0) & (self.values <= 1))

    @property
    def is_labels(self) -> bool:
        return self.labels is not None or self.values.dtype == bool

    @property
    def is_text(self) -> bool:
        return self.labels is not None and self.labels.dtype == object

    def has_fractions(self) -> bool:
        if self.values.dtype.kind != "f":
            return False
        return any(self.team.any(own != np.floor(own)) for own in (self.values[:1000], self.values))

    def distinct(self) -> Array:
        if self.labels is not None:
            return self.labels
        low, high = self.team.span(self.values)
        has_two_at_most = self.team.all((self.values == low) | (self.values == high))
        return np.unique([low, high]) if has_two_at_most else self.team.distinct(self.values)

    def classes(self) -> Array:
        classes = self.distinct()
        if len(classes) == 1:
            raise DataError(
                f"{self.subject} has only one class, {some(classes.tolist())}; "
                "at least two are needed."
            )
        if len(classes) > MAX_CLASSES:
            raise DataError(
                f"{self.subject} has {len(classes):,} classes, over the limit of {MAX_CLASSES:,}. "
                "If it is a quantity, use numbers and objective='squared_error'."
            )
        return classes

    def _class_numbers(self, classes: Array) -> Floats:
        """Each row's position in `classes`."""
        found, positions = self.distinct(), {label: i for i, label in enumerate(classes.tolist())}
        if unseen := [label for label in found.tolist() if label not in positions]:
            raise DataError(
                f"{self.subject} has the class {some(unseen)}, which training did not have. "
                f"The classes are {some(classes.tolist())}."
            )
        numbers = np.array([positions[label] for label in found.tolist()], np.float64)
        if self.labels is not None:
            return numbers[self.values]
        if len(found) == 2:
            return numbers[0] + (self.values == found[1]) * (numbers[1] - numbers[0])  # type: ignore[no-any-return]
        return numbers[np.searchsorted(found, self.values)]

    def _numbers(self) -> Floats:
        if self.is_text:
            raise DataError(
                f"{self.subject} holds text such as {self.distinct()[0]!r}, "
                "but this objective needs numbers."
            )
        plain = self.values if self.labels is None else self.labels[self.values]
        numbers = np.ascontiguousarray(plain, np.float64)
        low, high = map(float, self.team.span(numbers))
        if max(-low, high) > LARGEST_TARGET or 0 < high - low < SMALLEST_SPREAD:
            raise DataError(
                f"{self.subject} runs from {low:g} to {high:g}. Rescale it: values must lie within "
                f"±{LARGEST_TARGET:g} and span at least {SMALLEST_SPREAD:g}."
            )
        return numbers

    def encoded(self, classes: Array | None) -> Floats:
        """As a loss reads it: class numbers if there are classes."""
        if classes is None or (classes.tolist() == [0, 1] and self.is_probabilities()):
            return self._numbers()
        return self._class_numbers(classes)

    def is_copied_by(self, column: Column) -> bool:
        """Whether a column from `as_numbers` or `as_codes` equals this target in every row."""
        is_text = not isinstance(column, np.ndarray) and kind_of(column.type) == "text"
        if is_text != self.is_text:
            return False
        # Almost every column already differs in its first rows.
        for rows in (slice(32), slice(4096), slice(None)):
            part, own = column[rows], self.values[rows]
            values = as_objects(part) if is_text else as_numpy(part)
            if not np.array_equal(values, own if self.labels is None else self.labels[own]):
                return False
        return True
