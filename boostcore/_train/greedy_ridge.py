"""Re-optimises the leaves of all trees together, by preconditioned conjugate gradients.

Trees overlap so much that updating one at a time converges slowly, and cannot share its work
among threads.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostcore import _core
from boostcore._loss.base import Derivatives
from boostcore._types import Floats, Mask

LINE_SEARCH_TRIALS = 12
# A step is taken once the slope along its line has fallen to this share.
FLAT_ENOUGH = 0.05


def _dot(first: Floats, second: Floats) -> float:
    return _core.exact_sum(first.ravel(), second.ravel())


class _Point(NamedTuple):
    values: Floats  # of all outputs' leaves, in gradient units
    scores: Floats
    gradients: Floats
    hessians: Floats


class Ridge:
    """Minimises the training rows' loss plus `penalty` / 2 times the leaves' squared values.

    It works in gradient units, so that the target's scale cannot make a product overflow.
    """

    def __init__(
        self,
        derivatives: Derivatives,
        first_scores: Floats,
        held_out: Mask | None,
        matrix: _core.Matrix,
        penalty: float,
        pool: _core.Pool,
    ) -> None:
        self._derivatives, self._matrix = derivatives, matrix
        self._penalty, self._pool = penalty, pool
        self._held_out = held_out
        self._singles = np.zeros((2, *first_scores.shape), np.float32)
        self._first_scores = first_scores
        self.unit = derivatives(first_scores, self._singles[0], self._singles[1], pool)[0]
        self._forests: Sequence[_core.Membership] = []

    def _by_output(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum([forest.leaf_count for forest in self._forests])[:-1])

    def _spread(self, values: Floats) -> Floats:
        by_row = np.zeros_like(self._first_scores)
        for forest, own, out in zip(self._forests, self._by_output(values), by_row, strict=True):
            forest.spread(self._matrix, own, out, self._pool)
        return by_row

    def _sums(self, by_row: Floats) -> Floats:
        pairs = zip(self._forests, by_row, strict=True)
        return np.concatenate([forest.sums(self._matrix, own, self._pool) for forest, own in pairs])

    def _point(self, values: Floats, scores: Floats) -> _Point:
        self._derivatives(scores, self._singles[0], self._singles[1], self._pool)
        if self._held_out is not None:
            np.copyto(self._singles, 0, where=self._held_out)
        gradients, hessians = self._singles.astype(np.float64)
        return _Point(values, scores, gradients, hessians)

    def _lowest_along(self, start: _Point, direction: Floats) -> _Point | None:
        """None if the line leads no lower, as far as the gradients' precision shows."""
        change = self._spread(direction)

        def slope_at(point: _Point) -> float:
            return _dot(point.gradients, change) + self._penalty * _dot(point.values, direction)

        first_slope = slope_at(start)
        curvature = _dot(start.hessians * change, change)
        curvature += self._penalty * _dot(direction, direction)
        if not first_slope < 0 < curvature:
            return None
        step, best = -first_slope / curvature, None
        low, low_slope, high, high_slope = 0.0, first_slope, None, 0.0
        for _ in range(LINE_SEARCH_TRIALS):
            point = self._point(
                start.values + step * direction, start.scores + step * self.unit * change
            )
            if abs(slope := slope_at(point)) <= -FLAT_ENOUGH * first_slope:
                return point
            if slope < 0:
                best, low, low_slope = point, step, slope
            else:
                high, high_slope = step, slope
            if high is None:
                step *= 2
            else:
                step = low + (high - low) * min(max(low_slope / (low_slope - high_slope), 0.1), 0.9)
        return best

    def solve(
        self, forests: Sequence[_core.Membership], values: Sequence[Floats], passes: int
    ) -> tuple[list[Floats], Floats]:
        """From each output's trees and leaf values to better values, and the scores they give."""
        self._forests = forests
        start = np.concatenate(values) / self.unit
        point = self._point(start, self._first_scores + self.unit * self._spread(start))
        curvatures = self._sums(point.hessians) + self._penalty
        direction, last_gradient, last_size = np.zeros_like(start), np.zeros_like(start), np.inf
        for _ in range(passes):
            gradient = self._sums(point.gradients) + self._penalty * point.values
            scaled = gradient / curvatures
            # Polak and Ribière's rule, which starts afresh where the loss is far from quadratic.
            momentum = max(_dot(scaled, gradient - last_gradient) / last_size, 0)
            direction = momentum * direction - scaled
            if _dot(direction, gradient) >= 0:
                direction = -scaled
            last_gradient, last_size = gradient, _dot(scaled, gradient)
            if not last_size or (lower := self._lowest_along(point, direction)) is None:
                break
            point = lower
        return self._by_output(point.values * self.unit), point.scores
