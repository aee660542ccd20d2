"""Totals over a table whose rows may lie in several processes.

The members of a team run the same code, so all must make the same calls here in the same order.
A member may have no rows. Every result is exact, so it does not depend on who holds which.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from boostcore import _core
from boostcore._types import Array, Floats, Mask

Value = TypeVar("Value")
# Gives every member the combination of all members' values, which is taken in any order.
Exchange = Callable[[Any, Callable[[Any, Any], Any]], Any]
Tally = tuple[Array, Floats]  # ascending keys, and whole amounts as kinds x keys


def _joined_tallies(first: Tally, second: Tally) -> Tally:
    keys, places = np.unique(np.append(first[0], second[0]), return_inverse=True)
    amounts = np.append(first[1], second[1], axis=1)
    return keys, np.array([np.bincount(places, own, len(keys)) for own in amounts], np.float64)


class Team:
    def __init__(self, exchange: Exchange | None = None) -> None:
        self._exchange = exchange

    @property
    def is_alone(self) -> bool:
        return self._exchange is None

    def peers(
        self, table_rows: int = 0, stretches: Sequence[tuple[int, int]] = ()
    ) -> _core.Peers | None:
        """The team as the core takes it."""
        return self._exchange and _core.Peers(self._exchange, table_rows, stretches)

    def merged(self, own: Value, combine: Callable[[Value, Value], Value]) -> Value:
        return self._exchange(own, combine) if self._exchange else own

    def added(self, own: Value) -> Value:
        """For whole numbers, or arrays of them."""
        return self.merged(own, operator.add)

    def any(self, flags: Mask | bool) -> bool:
        return self.merged(bool(np.any(flags)), operator.or_)

    def all(self, flags: Mask | bool) -> bool:
        return self.merged(bool(np.all(flags)), operator.and_)

    def span(self, values: Array) -> tuple[Any, Any]:
        """The lowest and the highest. Some member must have a value."""
        own = [values.min(), values.max()] if values.size else []
        ends = self.merged(own, operator.add)
        return min(ends), max(ends)

    def distinct(self, values: Array) -> Array:
        return self.merged(np.unique(values), np.union1d)

    def counts(self, numbers: Array, fewest: int = 0) -> Array:
        """How often each number from 0 on occurs."""
        own = np.bincount(numbers, minlength=fewest)
        return self.added(np.pad(own, (0, self.merged(len(own), max) - len(own))))

    def tally(self, keys: Array, amounts: Floats) -> Tally:
        return self.merged((keys, amounts), _joined_tallies)

    def on_grid(self, values: Floats) -> Floats:
        """Rounded just enough that any sum of them is exact."""
        largest = self.merged(float(np.abs(values).max(initial=0)), max)
        bits = 52 - self.added(len(values)).bit_length() - max(math.frexp(largest)[1], -900)
        return np.rint(values * 2.0**bits) * 2.0**-bits

    def sum(self, values: Floats, weights: Floats | None = None) -> float:
        return _core.exact_sum(np.ascontiguousarray(values), weights, self.peers())

    def mean(self, values: Floats, weights: Floats | None = None) -> float:
        """Over the rows, and over the columns if there are several."""
        if values.ndim == 2:
            return ALONE.mean(np.array([self.mean(column, weights) for column in values.T]))
        total = self.added(len(values)) if weights is None else self.sum(weights)
        return self.sum(values, weights) / total

    def location(
        self, values: Floats, weights: Floats | None, quantile: float, huber_delta: float = 0
    ) -> float:
        peers = self.peers(self.added(len(values)))
        return _core.location(values, weights, quantile, huber_delta, peers)

    def ranked(self, values: Floats, positions: Sequence[int]) -> Floats:
        """Those that would stand at these positions if all were sorted."""
        if self.is_alone:
            return np.partition(values, positions)[list(positions)]
        count = self.added(len(values))
        return np.array([self.location(values, None, (at + 0.5) / count) for at in positions])


ALONE = Team()
