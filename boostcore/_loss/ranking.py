"""LambdaRank, and the normalised discounted cumulative gain that it aims at."""

from collections.abc import Callable

import numpy as np

from boostcore import _core
from boostcore._data.target import Target
from boostcore._data.truth import Truth
from boostcore._loss.base import LARGEST_LOG_ODDS, Derivatives, Loss, Singles
from boostcore._types import Array, Floats

HIGHEST_RELEVANCE = 31
# A pair of rows counts if either ranks this high.
TOP_RANKS = 30


def _queries(truth: Truth, cut: int) -> tuple[_core.Queries, Floats]:
    """The queries, and the gain that each would have in its best order."""
    assert truth.queries is not None
    gains = np.ldexp(1.0, truth.targets.astype(np.int32)) - 1
    queries = _core.Queries(truth.queries, gains, truth.share.numbers())
    return queries, queries.discounted_gains(gains, cut, _core.Pool(1))


def ndcg(truth: Truth, cut: int) -> Callable[[Floats], float]:
    """A query with no relevant row scores 1, and weighs the mean of its rows' weights."""
    queries, best = _queries(truth, cut)
    weights = None
    if truth.weights is not None and truth.queries is not None:
        sizes = np.bincount(truth.queries)
        weights = np.bincount(truth.queries, truth.weights)[sizes > 0] / sizes[sizes > 0]

    def score(predictions: Floats) -> float:
        gains = queries.discounted_gains(predictions, cut, _core.Pool(1))
        return truth.team.mean(
            np.divide(gains, best, out=np.ones_like(best), where=best > 0), weights
        )

    return score


class LambdaRank(Loss):
    default_metric = "ndcg@10"
    suitable_metrics = ("ndcg",)
    largest_step = 10.0
    largest_offset = LARGEST_LOG_ODDS

    def check(self, target: Target, values: Floats) -> None:
        target.refuse(
            (values < 0) | (values > HIGHEST_RELEVANCE) | (values != np.floor(values)),
            "no grade of relevance",
            f"Ranking needs whole numbers from 0 to {HIGHEST_RELEVANCE}.",
        )

    def starting_scores(self, training: Truth) -> Floats:
        return np.zeros(1)

    def derivatives(
        self, truth: Truth, training: Truth, rows: Array | None, first: Floats | None
    ) -> Derivatives:
        queries, best = _queries(truth, TOP_RANKS)

        def fill(
            scores: Floats, gradients: Singles, hessians: Singles, pool: _core.Pool
        ) -> list[float]:
            queries.fill_derivatives(
                scores[0], truth.weights, best, TOP_RANKS, gradients[0], hessians[0], pool
            )
            return [1.0]

        return fill
