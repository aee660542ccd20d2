"""Ordered target statistics: a level becomes the mean residual of the rows before this one.

The residuals are the loss's own at the starting scores, so every objective has them. Rows fall into
blocks, by time or else at random, and see only earlier blocks. A group or query is never divided.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boostcore import _core
from boostcore._data.buffers import to_arrow
from boostcore._data.codes import MOST_RARE_LEVELS, Codes
from boostcore._data.pairs import pair_keys, pair_levels, positions_among
from boostcore._data.roles import Roles
from boostcore._data.share import Share
from boostcore._data.team import Team
from boostcore._train.holdout import inseparable, ranks, time_order
from boostcore._types import Array, Floats

BLOCKS = 32
# A level's mean is drawn towards that of all rows, as if by this many rows.
PRIOR_ROWS = 1
MOST_PAIRED_CATEGORIES, MOST_PAIRS = 12, 24
ROWS_TO_JUDGE_PAIRS = 50_000
# A pair counts only if it is this far from chance.
STANDARD_ERRORS = 5


class Statistic(NamedTuple):
    by_row: Floats  # what each training row may know
    by_level: Floats  # from all training rows; entry 0 is for missing and unseen levels


def order_blocks(roles: Roles, seed: int) -> Array:
    units, share = inseparable(roles), roles.share
    if roles.times is not None:
        order = time_order(roles.times, units, share.team)
        lasts = [(block * share.total - 1) // BLOCKS for block in range(1, BLOCKS)]
        return np.searchsorted(share.team.ranked(order, lasts), order)
    if units is None:
        keys = share.keys(seed)
    else:
        keys = _core.random_keys(seed, units.max(initial=0) + 1)[units]
    return (keys % np.uint64(BLOCKS)).astype(np.intp)


@dataclass(frozen=True)
class Residuals:
    """Of the training rows alone: for each output a pull, and a weight with a mean of 1."""

    pulls: Floats
    weights: Floats
    blocks: Array
    is_timed: bool
    share: Share

    @classmethod
    def of(
        cls, gradients: Floats, hessians: Floats, blocks: Array, is_timed: bool, share: Share
    ) -> "Residuals":
        team = share.team
        weights = hessians / np.array([[team.mean(own) or 1] for own in hessians])
        pulls = np.array([[team.mean(own)] for own in gradients]) * weights - gradients
        pulls, weights = (np.array(list(map(team.on_grid, own))) for own in (pulls, weights))
        return cls(pulls, weights, blocks, is_timed, share)

    def gathered(self, rows: Array) -> "Residuals":
        """A sample, which every member of a team gets whole."""
        pulls, weights, blocks = (
            self.share.gathered(rows, own[..., rows])
            for own in (self.pulls, self.weights, self.blocks)
        )
        return Residuals(pulls, weights, blocks, self.is_timed, Share.whole(len(blocks)))

    def _sums(
        self, codes: Array, level_count: int, amounts: Floats | None
    ) -> tuple[Floats, Floats]:
        """Of each row's level in earlier blocks, and of each level in all."""
        cells = codes.astype(np.intp) * BLOCKS + self.blocks
        own = np.bincount(cells, amounts, (level_count + 1) * BLOCKS).astype(np.float64)
        sums = self.share.team.added(own).reshape(-1, BLOCKS)
        sums[0] = 0
        running = np.cumsum(sums, axis=1)
        return np.pad(running[:, :-1], ((0, 0), (1, 0))).reshape(-1)[cells], running[:, -1]

    def mean(self, codes: Array, level_count: int, output: int) -> Statistic:
        pulls, weights = (
            self._sums(codes, level_count, own[output]) for own in (self.pulls, self.weights)
        )
        return Statistic(
            *(pull / (weight + PRIOR_ROWS) for pull, weight in zip(pulls, weights, strict=True))
        )

    def count(self, codes: Array, level_count: int) -> Statistic:
        """A row does not count itself, as no later row will have been counted."""
        earlier, total = self._sums(codes, level_count, None)
        return Statistic(earlier if self.is_timed else np.maximum(total[codes] - 1, 0), total)


def pair_codes(first: Codes, second: Codes, rows: Array | slice, team: Team) -> tuple[Codes, Array]:
    """The pair's cells that these rows have, the most frequent if they are many; and their keys."""
    keys = pair_keys(first.rows, second.rows)
    known, counts = np.unique(keys[rows], return_counts=True)
    known, (counts,) = team.tally(known, counts[None].astype(np.float64))
    known, counts = known[known > 0], counts[known > 0]
    known = np.sort(known[np.argsort(-counts, kind="stable")[: 2 * MOST_RARE_LEVELS]])
    sides = [
        own.levels.take(to_arrow(bins.astype(np.int32) - 1))
        for own, bins in ((first, known >> 16), (second, known & 0xFFFF))
    ]
    return Codes(pair_levels(*sides), positions_among(known, keys)), known


def _without(values: Floats, along: Floats) -> Floats:
    """What is left of `values` after the best multiple of `along` is taken off."""
    size = _core.exact_sum(along, along)
    return values - along * (_core.exact_sum(values, along) / size) if size else values


def _explained(pulls: Floats, values: Floats) -> float:
    """The share of the pulls' variance that rising `values` account for."""
    together = _core.exact_sum(pulls, values)
    sizes = _core.exact_sum(pulls, pulls) * _core.exact_sum(values, values)
    return together * together / sizes if together > 0 and sizes else 0.0


def rank_pairs(codes: dict[int, Codes], residuals: Residuals) -> Iterator[tuple[float, int, int]]:
    """Pairs that tell something which no single category does, with the share that they explain."""
    rows = residuals.share.sample(0, ROWS_TO_JUDGE_PAIRS)
    part, gathered = residuals.gathered(rows), residuals.share.gathered
    codes = {f: own._replace(rows=gathered(rows, own.rows[rows])) for f, own in codes.items()}
    singles = {f: part.mean(own.rows, len(own.levels), 0).by_row for f, own in codes.items()}
    left = np.ascontiguousarray(part.pulls[0])
    chosen = sorted(singles, key=lambda f: -_explained(left, singles[f]))[:MOST_PAIRED_CATEGORIES]
    axes: list[Floats] = []
    for feature in chosen:
        axes.append(functools.reduce(_without, axes, singles[feature]))
        left = _without(left, axes[-1])
    for first, second in itertools.combinations(sorted(chosen), 2):
        cells = ranks(np.append(np.uint32(0), pair_keys(codes[first].rows, codes[second].rows)))[1:]
        values = part.mean(cells, int(cells.max()), 0).by_row
        share = _explained(left, functools.reduce(_without, axes, values))
        if share * part.share.total > STANDARD_ERRORS**2:
            yield share, first, second
