"""Seeded tables whose columns, targets and weights are each awkward in some way."""

import numpy as np
import pyarrow as pa

from tests import tables

ROW_COUNTS = [2, 7, 30, 30, 257, 257, 600, 600, 600, 1500, 9000]
GRADES = ["low", "mid", "high", "top"]


def pick(rng, choices):
    choices = list(choices)
    return choices[rng.integers(len(choices))]


def _where(rng, share, value, values):
    return np.where(rng.random(len(values)) < share, value, values)


def _text(rng, values, levels):
    codes = np.argsort(np.argsort(values)) * levels // len(values)
    return pa.array([f"é {code}" for code in codes], mask=rng.random(len(values)) < 0.05)


# Each makes a column from standard normal values, and keeps some of their order.
NUMBERS = {
    "plain": lambda rng, z: z,
    "gaps": lambda rng, z: _where(rng, 0.3, np.nan, z),
    "mostly missing": lambda rng, z: _where(rng, 0.95, np.nan, z),
    "mostly zero": lambda rng, z: _where(rng, 0.9, 0, z),
    "infinite": lambda rng, z: np.where(abs(z) > 1, z * np.inf, z),
    "tiny": lambda rng, z: z * 1e-40,
    "huge": lambda rng, z: z * 1e300,
    "close": lambda rng, z: 2.0**52 + np.round(z),
    "flag": lambda rng, z: (z > 1) * 1.0,
    "ties": lambda rng, z: np.round(z),
    "constant": lambda rng, z: np.full(len(z), 3.0),
    "all missing": lambda rng, z: np.full(len(z), np.nan),
}
OTHERS = {
    "two levels": lambda rng, z: _text(rng, z, 2),
    "levels": lambda rng, z: _text(rng, z, 12),
    "many levels": lambda rng, z: _text(rng, z, 90),
    "ids": lambda rng, z: _text(rng, z, len(z)),
    "one level": lambda rng, z: pa.repeat("only", len(z)),
    "codes": lambda rng, z: pa.array(np.round(3 * z).astype(int)).dictionary_encode(),
    "days": lambda rng, z: pa.array(np.round(9 * z).astype(int).astype("M8[D]")),
    "booleans": lambda rng, z: pa.array(z > 0, mask=rng.random(len(z)) < 0.2),
    "nulls": lambda rng, z: pa.nulls(len(z)),
}
SIGNALS = {
    "plain": lambda rng, signal: signal,
    "noise": lambda rng, signal: rng.standard_normal(len(signal)),
    "ties": lambda rng, signal: np.round(signal / 2) + 0.5,
    "outlier": lambda rng, signal: signal * np.where(np.arange(len(signal)) == 1, 1e4, 1),
    "mostly alike": lambda rng, signal: np.maximum(signal, np.quantile(signal, 0.9)),
    "tiny": lambda rng, signal: signal * 1e-30,
    "huge": lambda rng, signal: signal * 1e30,
    "shifted": lambda rng, signal: signal + 1e9,
}
WEIGHTS = {
    "some zero": lambda rng, rows: rng.integers(3, size=rows) * 1.0,
    "wild": lambda rng, rows: 10 ** rng.uniform(-6, 6, rows),
    "one huge": lambda rng, rows: np.where(np.arange(rows) == 1, 1e6, 1),
}


def columns(rng, rows, only_numbers):
    """Three of numbers and then any others, each named for its kind; and a signal in them all."""
    kinds = NUMBERS if only_numbers else NUMBERS | OTHERS
    chosen = [pick(rng, ["plain", "gaps"]), pick(rng, NUMBERS), pick(rng, NUMBERS)]
    chosen += [pick(rng, kinds) for _ in range(rng.integers(5))]
    values = rng.standard_normal((len(chosen), rows))
    made = {f"{kind} {i}": kinds[kind](rng, values[i]) for i, kind in enumerate(chosen)}
    signal = np.sin(2 * values).sum(axis=0) + values[0] * values[-1] + rng.standard_normal(rows) / 3
    if not only_numbers:
        grades = rng.integers(len(GRADES), size=rows)
        made["grade"] = pa.DictionaryArray.from_arrays(grades, GRADES, ordered=True)
        signal += grades % 3
    return pa.table(made), signal


def target(rng, loss, signal):
    if loss in ("binary", "multiclass"):
        shares = pick(rng, [[0.5], [0.98]] if loss == "binary" else [[0.3, 0.6], [0.5, 0.9, 0.99]])
        labels = pick(rng, [np.arange(4), np.array([7, -2, 3, 5]), np.array(list("dcba"))])
        return labels[np.searchsorted(np.quantile(signal, shares), signal)]
    if loss in ("poisson", "gamma", "tweedie"):
        mean = np.exp(signal / 2)
        amounts = rng.gamma(3, mean) if loss == "gamma" else rng.poisson(mean)
        return amounts * pick(rng, [1, 1, 1e-9, 1e12])
    if loss == "lambdarank":
        return tables.target_from(signal, "multiclass")
    return SIGNALS[pick(rng, SIGNALS)](rng, signal)
