"""Where one team member's rows lie in the table. All randomness goes by the table's row numbers."""

import operator
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from boostcore import _core
from boostcore._data.team import ALONE, Team
from boostcore._types import Array


class Run(NamedTuple):
    """A member's rows from `start` to `stop` are the table's rows `shift` further on."""

    start: int
    stop: int
    shift: int


class Share:
    """The table's partitions have `sizes` rows. This member has those in `own`, which ascends."""

    def __init__(self, team: Team, sizes: Sequence[int], own: Sequence[int]) -> None:
        self.team, self.total, self._sizes, self._own = team, sum(sizes), sizes, own
        firsts, stops = [0, *accumulate(sizes)], accumulate(sizes[part] for part in own)
        self.runs = [
            Run(stop - sizes[part], stop, firsts[part + 1] - stop)
            for part, stop in zip(own, stops, strict=True)
        ]

    @classmethod
    def whole(cls, row_count: int) -> "Share":
        return cls(ALONE, [row_count], [0])

    def peers(self) -> _core.Peers | None:
        ends = {run.shift: run.stop for run in self.runs if run.stop > run.start}
        return self.team.peers(self.total, [(end, shift) for shift, end in ends.items()])

    def numbers(self) -> Array:
        """Each row's number in the table."""
        parts = (np.arange(start + shift, stop + shift) for start, stop, shift in self.runs)
        return np.concatenate([np.empty(0, np.int64), *parts])

    def keys(self, seed: int) -> Array:
        """A random integer for each row."""
        parts = (_core.random_keys(seed, b - a, a + shift) for a, b, shift in self.runs)
        return np.concatenate([np.empty(0, np.uint64), *parts])

    def sample(self, seed: int, wanted: int) -> Array:
        """This member's rows among so many that are spread over the table."""
        rows = _core.spread_rows(seed, wanted, self.total)
        parts = (
            rows[slice(*rows.searchsorted([start + shift, stop + shift]))] - shift
            for start, stop, shift in self.runs
        )
        return np.concatenate([rows[:0], *parts])

    def take(self, rows: Array) -> "Share":
        """Of the table that has only these rows, which ascend."""
        if self.team.is_alone:
            return Share.whole(len(rows))
        sizes = np.zeros(len(self._sizes), np.int64)
        sizes[list(self._own)] = np.diff(rows.searchsorted([0, *(run.stop for run in self.runs)]))
        return Share(self.team, self.team.added(sizes).tolist(), self._own)

    def gathered(self, rows: Array, values: Array) -> Array:
        """Each member's values for its `rows` of a sample, joined along the last axis in order."""
        if self.team.is_alone:
            return values
        pieces = np.split(values, rows.searchsorted([run.stop for run in self.runs]), axis=-1)
        parts = self.team.merged(dict(zip(self._own, pieces[:-1], strict=True)), operator.or_)
        return np.concatenate([parts[at] for at in sorted(parts)], axis=-1)
