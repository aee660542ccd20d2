"""How the leaves of a model's trees combine into scores."""

from dataclasses import dataclass

import numpy as np

from boostcore import _core
from boostcore._model.trees import Trees
from boostcore._types import Array, Floats

MEDIAN_CELLS = 1 << 20


def first_scores(starting_scores: Floats, row_count: int, offsets: Floats | None) -> Floats:
    """Outputs x rows, before any tree."""
    if offsets is None:
        return np.repeat(starting_scores[:, None], row_count, axis=1)
    return starting_scores[:, None] + offsets


def weighted_median(trees: Trees, leaves: Array, weights: Floats) -> Floats:
    """Of each row's leaves in the first trees: the least value with half the weight at or below."""
    (values, ranks, starts), count = trees.ranked_leaves, leaves.shape[1]
    # Plain short integers sort quickest, so each holds a value's rank and then its tree.
    shift = count.bit_length()
    keys = ranks.take(leaves + starts[:count])
    keys = keys.astype(np.int32 if len(ranks) << shift < 2**31 else np.int64, copy=False)
    keys <<= shift
    keys |= np.arange(count, dtype=keys.dtype)
    keys.sort()
    below = weights.take(keys & (1 << shift) - 1).cumsum(axis=1)
    middle = np.argmax(below >= below[:, -1:] / 2, axis=1)
    medians: Floats = values[keys[np.arange(len(keys)), middle] >> shift]
    return medians


@dataclass(frozen=True, eq=False)
class Combination:
    """A sum; or a mean, whose leaves already hold their rounds' `weights`; or a weighted median."""

    kind: str
    starting_scores: Floats
    trees_per_round: int
    weights: Floats

    def divisor(self, rounds: int) -> float:
        return _core.exact_sum(self.weights[:rounds]) if self.kind == "mean" else 1.0

    def scores(
        self,
        trees: Trees,
        router: _core.Router,
        matrix: _core.Matrix,
        rounds: int,
        offsets: Floats | None,
        pool: _core.Pool,
    ) -> Floats:
        """Outputs x rows."""
        scores = first_scores(self.starting_scores, matrix.row_count, offsets)
        if self.kind != "median":
            router.add_scores(matrix, 0, rounds * self.trees_per_round, scores, pool)
            return (
                scores
                if self.kind == "sum"
                else np.divide(scores, self.divisor(rounds), out=scores)
            )
        step = max(1, MEDIAN_CELLS // rounds)
        for first in range(0, matrix.row_count, step):
            rows = np.arange(first, min(first + step, matrix.row_count))
            part = matrix if len(rows) == matrix.row_count else matrix.take(rows, pool)
            leaves = router.leaves(part, 0, rounds, pool)
            scores[0, first : first + step] += weighted_median(trees, leaves, self.weights)
        return scores
