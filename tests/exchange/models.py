"""LightGBM models, trained or written by hand, and rows that probe their edges."""

import lightgbm as lgb
import numpy as np
import pandas as pd

from boostcore._data.readings import NEAR_ZERO
from tests import tables

TINY = [
    0.0,
    5e-324,
    1e-36,
    1e-35,
    np.nextafter(NEAR_ZERO, 0),
    NEAR_ZERO,
    np.nextafter(NEAR_ZERO, 1),
]
SIZES = [*TINY, 0.5, 1, 1.5, 2, 2.9, 31, 32, 33, 64, 1e3, 2.0**31, 2.0**32 + 1, 1e300, np.inf]
EDGES = np.array([np.nan, *SIZES, *(-size for size in SIZES)])


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-13, atol=1e-12)


def train(data, target, rounds=6, dataset=None, **parameters):
    settings = {"verbose": -1, "num_threads": 1, "num_leaves": 12, "min_data_per_group": 5}
    return lgb.train(settings | parameters, lgb.Dataset(data, target, **dataset or {}), rounds)


def awkward(rows=1500, seed=0):
    """Columns: plain, with NaN, with zeros, with both, and codes. Then a signal."""
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((rows, 5))
    data[:, 4] = rng.integers(70, size=rows)
    signal = data[:, 0] + rng.standard_normal(70)[data[:, 4].astype(int)]
    for column, value in [(1, np.nan), (2, 0), (3, np.nan), (3, 0), (4, np.nan)]:
        chosen = rng.random(rows) < 0.2
        data[chosen, column] = value
        signal += 2 * chosen
    return data, signal + np.nan_to_num(data[:, 1:4]).sum(axis=1)


def with_edges(data, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(data.shape) < 0.4, rng.choice(EDGES, data.shape), data)


def frame(rows=1500, seed=0):
    """Numbers, and categories of text, ordered text, integers and fractions. Then a signal."""
    rng = np.random.default_rng(seed)
    text, signal = tables.category(rng, rows, 40)
    text[rng.random(rows) < 0.1] = None
    grade, shop, dose = rng.integers(5, size=(3, rows))
    data = pd.DataFrame(
        {
            "size": rng.standard_normal(rows),
            "city": pd.Categorical(text),
            "grade": pd.Categorical.from_codes(grade - 1, ["low", "mid", "high", "top"], True),
            "shop": pd.Categorical(100 - 70 * shop),
            "dose": pd.Categorical(dose / 4),
        }
    )
    return data, signal + data["size"].to_numpy() + grade % 4 + 2 * (shop % 2) + 2 * (dose == 2)


def with_new_levels(data):
    """Other codes, and levels that training did not see."""
    changed = {}
    for name, new in {"city": "Köln", "grade": "none", "shop": 7, "dose": 0.3}.items():
        column = data[name].cat.set_categories([new, *data[name].cat.categories[::-1]])
        changed[name] = column.mask(np.arange(len(data)) % 7 == len(changed), new)
    return data.assign(**changed)


def stump(threshold, decision, **more):
    return {
        "num_leaves": 2,
        "num_cat": 0,
        "split_feature": 0,
        "threshold": threshold,
        "decision_type": decision,
        "left_child": -1,
        "right_child": -2,
        "leaf_value": "1 2",
    } | more


def written(trees, info="[-1:1]", ending=""):
    """The text of a model of one feature."""
    header = "tree\nversion=v4\nnum_class=1\nlabel_index=0\nmax_feature_idx=0\n"
    header += f"objective=regression\nfeature_names=Column_0\nfeature_infos={info}\n\n"
    blocks = (
        f"Tree={number}\n" + "".join(f"{key}={value}\n" for key, value in tree.items()) + "\n\n"
        for number, tree in enumerate(trees)
    )
    return f"{header}{''.join(blocks)}end of trees\n{ending}"


def squared_error(scores, dataset):
    return (scores.T - dataset.get_label()).T, np.ones_like(scores)


FOREST = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}
OBJECTIVES = [
    *({"objective": name} for name in ("l2", "l1", "huber", "fair", "quantile", "mape")),
    *({"objective": name, "reg_sqrt": True} for name in ("l2", "l1", "huber", "quantile", "fair")),
    *({"objective": name} for name in ("poisson", "gamma", "tweedie", "lambdarank", "rank_xendcg")),
    *({"objective": name} for name in ("binary", "cross_entropy", "cross_entropy_lambda")),
    {"objective": "binary", "sigmoid": 0.7},
    *({"objective": "multiclass", "num_class": count} for count in (2, 3)),
    *({"objective": "multiclassova", "num_class": count, "sigmoid": 1.5} for count in (2, 3)),
    *({"objective": name, **FOREST} for name in ("l2", "binary", "poisson")),
    {"objective": "multiclass", "num_class": 3, **FOREST},
    {"objective": "l2", "boosting": "dart"},
    *({"objective": "own", "num_class": count} for count in (1, 2)),
]


def for_objective(parameters):
    """A LightGBM model with one of the OBJECTIVES, and its data and target."""
    name, (data, target) = parameters["objective"], tables.numeric(rows=400)
    if name in ("poisson", "gamma", "tweedie"):
        target = np.exp(target / 3)
    elif name.startswith(("binary", "cross", "multi")) or "rank" in name:
        kind = "multiclass" if parameters.get("num_class") == 3 else "binary"
        target = tables.target_from(target, kind)
    own = {"objective": squared_error} if name == "own" else {}
    return train(data, target, 5, {"group": [20] * 20}, **parameters | own), data, target
