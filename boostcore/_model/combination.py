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


def weighted_median(values: Floats, weights: Floats) -> Floats:
    """Of each row: the least value that has half of the weight at or below it."""
    order = np.argsort(values, axis=1, kind="stable")
    below = np.cumsum(weights[order], axis=1)
    middle = np.argmax(below >= below[:, -1:] / 2, axis=1)
    rows = np.arange(len(values))
    medians: Floats = values[rows, order[rows, middle]]
    return medians


def leaf_values(trees: Trees) -> tuple[Floats, Array]:
    """All trees' values by leaf number, and where each tree's begin."""
    counts = trees.sizes // 2 + 1
    starts, values = np.cumsum(counts) - counts, np.empty(counts.sum())
    leaves = trees.nodes[trees.nodes["table"] < 0]
    values[np.repeat(starts, counts) + leaves["left"]] = leaves["value"]
    return values, starts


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
        values, starts = leaf_values(trees)
        step = max(1, MEDIAN_CELLS // rounds)
        for first in range(0, matrix.row_count, step):
            rows = np.arange(first, min(first + step, matrix.row_count))
            leaves = router.leaves(matrix.take(rows, pool), 0, rounds, pool)
            scores[0, rows] += weighted_median(values[starts[:rounds] + leaves], self.weights)
        return scores
