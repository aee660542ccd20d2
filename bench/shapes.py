"""Times fit and predict beside the fastest peer on tables of extreme shapes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bench.duel import Settings, booster, run_cases
from bench.engines import Job
from bench.interface_peers import peer_fits, peer_models, peer_predictions
from bench.judging import Judge

SEED, ROUNDS = 6301, 50
Fill = Callable[[np.random.Generator, tuple[int, int]], Any]


def _normal(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    return rng.standard_normal(shape, np.float32)


def _counts(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    return rng.poisson(0.3, shape).astype(np.float32)


def _levels(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    return np.floor(rng.random(shape) ** 2 * np.geomspace(3, 5000, shape[1])).astype(np.float32)


def _words(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    """Forty to a row, whose frequencies follow Zipf's law."""
    rows = np.repeat(np.arange(shape[0]), 40)
    columns = (shape[1] ** rng.random(len(rows))).astype(int) - 1
    return sparse.csr_matrix((rng.random(len(rows), np.float32), (rows, columns)), shape)


class Shape(NamedTuple):
    rows: int
    columns: int
    fill: Fill = _normal
    leaves: int = 31


SHAPES = {
    "tiny": Shape(350, 12),
    "narrow": Shape(1_200_000, 4),
    "wider_than_tall": Shape(600, 6000),
    "counts": Shape(120_000, 90, _counts),
    "categories": Shape(180_000, 14, _levels),
    "words": Shape(35_000, 40_000, _words),
    "four_leaves": Shape(400_000, 24, leaves=4),
    "thousand_leaves": Shape(90_000, 18, leaves=1000),
}


def race(shape: Shape, settings: Settings) -> Iterator[str]:
    rng, judge = np.random.default_rng(SEED), Judge(settings.repeats)
    features = shape.fill(rng, (shape.rows, shape.columns))
    sums = features @ rng.standard_normal((shape.columns, 3))
    signal = np.sin(2 * sums / sums.std(axis=0)).sum(axis=1) + rng.standard_normal(shape.rows)
    target = (signal > np.median(signal)).astype(np.float64)
    categories = list(range(shape.columns)) if shape.fill is _levels else []
    job = Job(features, target, categories, "binary", 2, shape.leaves, ROUNDS, settings.threads)
    model = booster(job)
    fit = partial(model.fit, features, target, categorical=categories)
    yield from map(str, judge.race({"fit": fit}, peer_fits(job), True))
    predict, peers = partial(model.predict, features), peer_predictions(job, peer_models(job))
    # A first call builds tables, so a median is taken even where the fits run once.
    yield from map(str, Judge(max(settings.repeats, 3)).race({"predict": predict}, peers, True))


if __name__ == "__main__":
    run_cases(__doc__, {name: partial(race, shape) for name, shape in SHAPES.items()})
