"""Seeded tables and short fits that many tests share."""

import numpy as np
import pyarrow as pa
import scipy.sparse

import boostcore as bc

OBJECTIVES = ("squared_error", "binary", "multiclass")


def fit(data, target=None, *, objective="auto", fit_with=None, weight=None, **parameters):
    """A few rounds on all rows, unless the parameters say otherwise."""
    settings = {"n_estimators": 8, "learning_rate": 0.3, "sampling": "none"} | parameters
    return bc.Booster(objective=objective, **settings).fit(
        data, target, weight=weight, **fit_with or {}
    )


def target_from(signal, objective):
    if objective == "squared_error":
        return signal
    cuts = [0.6] if objective == "binary" else [0.3, 0.65]
    return np.searchsorted(np.quantile(signal, cuts), signal)


def numeric(objective="squared_error", rows=1000, columns=5, seed=0):
    """An array and a noisy target that depends on its first three columns."""
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((rows, columns))
    signal = 2 * features[:, 0] + features[:, 1] * features[:, 2] + rng.standard_normal(rows) / 2
    return features, target_from(signal, objective)


def category(rng, rows, levels):
    """A column of text, and each row's effect on the target."""
    codes = rng.integers(levels, size=rows)
    names = np.array([f"level {code}" for code in range(levels)], object)
    return names[codes], rng.standard_normal(levels)[codes]


def mixed_columns(objective="squared_error", rows=3000, seed=0):
    """A dict with a column for each way in which the core stores one, and a target."""
    rng = np.random.default_rng(seed)
    plain, signal = numeric(rows=rows, columns=4, seed=seed + 1)
    columns = {f"plain {index}": plain[:, index] for index in range(4)}
    for levels in (3, 40, 280):
        columns[f"{levels} levels"], effect = category(rng, rows, levels)
        signal += effect
    columns["40 levels"][rng.random(rows) < 0.1] = None
    hot = rng.integers(12, size=rows)
    others = {
        "gaps": np.where(rng.random(rows) < 0.3, np.nan, rng.standard_normal(rows)),
        "mostly missing": np.where(rng.random(rows) < 0.95, np.nan, rng.standard_normal(rows)),
        **{f"small {size}": rng.integers(size, size=rows) * 1.0 for size in (2, 3, 5)},
        **{f"hot {index}": (hot == index) * 1.0 for index in range(12)},
        **{f"rare {index}": (rng.random(rows) < 0.03) * rng.random(rows) * 4 for index in range(6)},
    }
    for column in others.values():
        signal += rng.standard_normal() * np.nan_to_num(column, nan=1)
    return columns | others, target_from(signal, objective)


def mixed(objective="squared_error", rows=3000, seed=0):
    columns, target = mixed_columns(objective, rows, seed)
    return pa.table(columns), target


def sparse(objective="squared_error", rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    matrix = scipy.sparse.random(rows, 120, 0.02, "csr", random_state=rng)
    signal = matrix @ rng.standard_normal(120) + rng.standard_normal(rows) / 10
    return matrix, target_from(signal, objective)


def splits(model):
    return [node for node in model.trees().to_pylist() if node["feature"] is not None]


def assert_same_model(first, second, data):
    assert first.trees().equals(second.trees())
    np.testing.assert_array_equal(first.predict(data), second.predict(data))


# Each loss: its parameters, and its name and parameter in tests/reference.
LOSSES = {
    "squared_error": ({}, "squared_error", None),
    "absolute_error": ({}, "quantile", 0.5),
    "huber": ({"huber_delta": 0.7}, "huber", 0.7),
    "quantile": ({"quantiles": 0.85}, "quantile", 0.85),
    "poisson": ({}, "tweedie", 1),
    "gamma": ({}, "tweedie", 2),
    "tweedie": ({"tweedie_power": 1.3}, "tweedie", 1.3),
    "binary": ({}, "binary", None),
    "multiclass": ({}, "multiclass", None),
    "lambdarank": ({}, None, None),
}


def for_loss(loss, signal, seed=0):
    """A target that suits the loss, and keywords for `fit` above."""
    rng, mean = np.random.default_rng(seed), np.exp(signal / signal.std() / 2)
    targets = {
        "poisson": lambda: rng.poisson(mean),
        "gamma": lambda: rng.gamma(3, mean),
        "tweedie": lambda: rng.poisson(mean) * rng.gamma(3, size=len(mean)),
        "binary": lambda: target_from(signal, "binary"),
        "multiclass": lambda: target_from(signal, "multiclass"),
        "lambdarank": lambda: target_from(signal, "multiclass"),
    }
    queries = {"query": rng.integers(len(signal) // 15, size=len(signal))}
    fit_with = queries if loss == "lambdarank" else {}
    return targets.get(loss, lambda: signal)(), {
        "objective": loss,
        "fit_with": fit_with,
        **LOSSES[loss][0],
    }
