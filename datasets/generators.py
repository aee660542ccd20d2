"""Seeded tables, one for each shape that the benchmarks cover. Each gives (features, target)."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]


def _signal(features: Array, rng: np.random.Generator) -> Array:
    """A smooth function in which each column of the first half interacts with one of the second."""
    half = features.shape[1] // 2
    first, second = features[:, :half], features[:, half : 2 * half]
    return np.asarray(np.tanh(first * second + first) @ rng.standard_normal(half))


def _normal(rows: int, columns: int, seed: int) -> tuple[Array, np.random.Generator]:
    rng = np.random.default_rng(seed)
    return rng.standard_normal((rows, columns), dtype=np.float32), rng


def dense(rows: int, columns: int = 28, seed: int = 0) -> tuple[Array, Array]:
    """Normal columns and two noisy classes."""
    features, rng = _normal(rows, columns, seed)
    return features, _signal(features, rng) + rng.logistic(size=rows) > 0


def skewed(rows: int, columns: int = 28, seed: int = 0) -> tuple[Array, Array]:
    """Like `dense`, but the columns are in turn long-tailed, counts, mostly zero, and capped."""
    features, target = dense(rows, columns, seed)
    features[:, 0::4] = np.exp(2 * features[:, 0::4])
    features[:, 1::4] = np.floor(np.exp(features[:, 1::4]))
    features[:, 2::4] = np.maximum(features[:, 2::4] - 0.5, 0)
    features[:, 3::4] = np.minimum(features[:, 3::4], 0)
    return features, target


def wide(rows: int, columns: int = 2000, seed: int = 0) -> tuple[Array, Array]:
    """One column in fifty matters."""
    features, rng = _normal(rows, columns, seed)
    return features, _signal(features[:, ::50], rng) + rng.logistic(size=rows) > 0


def many_classes(
    rows: int, columns: int = 20, seed: int = 0, classes: int = 50
) -> tuple[Array, Array]:
    features, rng = _normal(rows, columns, seed)
    affinity = np.tanh(features) @ rng.standard_normal((columns, classes))
    return features, (affinity + rng.gumbel(size=(rows, classes))).argmax(axis=1)


def imbalanced(rows: int, columns: int = 28, seed: int = 0) -> tuple[Array, Array]:
    """One row in 500 is positive."""
    features, rng = _normal(rows, columns, seed)
    risk = 2 * _signal(features, rng) + rng.logistic(size=rows)
    return features, risk > np.quantile(risk, 0.998)


def mostly_missing(rows: int, columns: int = 100, seed: int = 0) -> tuple[Array, Array]:
    """Nine cells in ten are NaN, and the target depends on the others."""
    features, rng = _normal(rows, columns, seed)
    present = rng.random((rows, columns), dtype=np.float32) < 0.1
    target = (
        np.tanh(features * present) @ rng.standard_normal(columns) + rng.logistic(size=rows) > 0
    )
    features[~present] = np.nan
    return features, target


def many_levels(rows: int, seed: int = 0) -> tuple[pa.Table, Array]:
    """A quantity that depends on eight numbers and on long-tailed categories of up to 100,000."""
    numbers, rng = _normal(rows, 8, seed)
    target = _signal(numbers, rng) + rng.standard_normal(rows)
    columns = {f"number_{index}": np.ascontiguousarray(numbers[:, index]) for index in range(8)}
    for levels in (10, 100, 1000, 10_000, 100_000):
        codes = (levels ** rng.random(rows)).astype(np.int32)
        target += rng.standard_normal(levels)[codes] / 2
        names = [f"level_{code}" for code in range(levels)]
        columns[f"category_{levels}"] = pa.DictionaryArray.from_arrays(codes, names)
    return pa.table(columns), target


def small(rows: int, columns: int = 20, seed: int = 0) -> tuple[Array, Array]:
    """A noisy quantity."""
    features, rng = _normal(rows, columns, seed)
    return features, _signal(features, rng) + rng.standard_normal(rows)
