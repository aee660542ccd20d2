"""Saves a model for each recipe that has none yet: `python -m tests.saved_models.add`.

A file is never written again, since it stands for what an earlier release saved.
"""

import contextlib
import json
import tempfile
from functools import partial

import lightgbm as lgb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import boostcore as bc
from tests import tables
from tests.saved_models import store

PLAIN = ["size", "gaps", "city"]
LABELS = np.array(["bas", "élevé", "moyen"])


def table(rows=600, seed=0, cities=6):
    """A column of every kind, and a signal that depends on them all."""
    rng = np.random.default_rng(seed)
    size, gaps, zeros = rng.standard_normal((3, rows))
    city, grade, shop, code, day = rng.integers([[cities], [4], [70], [5], [300]], size=(5, rows))
    gaps[rng.random(rows) < 0.2], zeros[rng.random(rows) < 0.3] = np.nan, 0
    columns = {
        "size": size,
        "gaps": gaps,
        "zeros": zeros,
        "code": code,
        "dose": rng.integers(3, size=rows) / 4,
        "city": pa.array([f"Köln {own}" for own in city], mask=rng.random(rows) < 0.1),
        "grade": pa.DictionaryArray.from_arrays(grade, ["low", "mid", "high", "top"], ordered=True),
        "shop": [f"s{own}" for own in shop],
        "day": np.datetime64("2024-01-01") + day.astype("m8[D]"),
        "wait": rng.integers(900, size=rows).astype("m8[s]"),
        "clock": pa.array(rng.integers(86_400, size=rows, dtype=np.int32), pa.time32("s")),
        "nothing": pa.nulls(rows),
        "exposure": rng.random(rows),
    }
    signal = size + np.nan_to_num(gaps, nan=2) + 2 * (zeros == 0) + city % 3 + grade + code % 2
    signal += day / 100 + columns["wait"].astype(int) / 300 + 3 * (columns["dose"] == 0.25)
    signal += columns["clock"].cast(pa.int32()).to_numpy() / 30_000
    return pa.table(columns), signal + 3 * np.sin(shop) * (1 + 4 * (code == 1) - 4 * (code == 2))


def booster(loss="squared_error", features=PLAIN, rows=600, fit_with=None, **parameters):
    data, signal = table(rows)
    target, settings = tables.for_loss(loss, signal)
    fit_with = settings.pop("fit_with") | {"features": features} | (fit_with or {})
    settings = {"n_estimators": 3, "num_leaves": 5} | settings | parameters
    return tables.fit(data, target, fit_with=fit_with, **settings)


def other(estimator, objective, **parameters):
    data, signal = table(120)
    target = tables.target_from(signal, objective)
    target = target if objective == "squared_error" else LABELS[target]
    return estimator(objective=objective, **parameters).fit(data, target, features=PLAIN)


def every_column():
    data, signal = table()
    data = data.drop_columns(["shop", "exposure"]).append_column("y", [signal])
    settings = {"n_estimators": 3, "num_leaves": 30, "monotone_constraints": {"grade": 1}}
    return tables.fit(data, "y", fit_with={"categorical": ["code", "dose"]}, **settings)


def text_classes():
    data, signal = table()
    data = data.select(PLAIN).append_column("y", [LABELS[tables.target_from(signal, "multiclass")]])
    settings = {"class_weight": {"bas": 2}, "metric": ["log_loss", "accuracy"], "num_leaves": 4}
    return tables.fit(data, "y", n_estimators=3, early_stopping_rounds=2, **settings)


def several_targets():
    data, signal = table()
    return tables.fit(data.select(PLAIN), np.c_[signal, -(signal**2)], n_estimators=2, num_leaves=4)


def array():
    data, signal = table()
    fit_with = {"categorical": [3], "ignore": [1]}
    return tables.fit(store.as_array(data), signal > 7, n_estimators=3, fit_with=fit_with)


def continued():
    data, signal = table(seed=1, cities=8)
    return tables.fit(
        data, signal, n_estimators=2, num_leaves=8, fit_with={"init_model": booster()}
    )


def checkpoint():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        booster(sampling="mvs", early_stopping_rounds=2, checkpoint="run.bcm")
        return bc.load("run.bcm")


def trained_by_lightgbm(is_frame, objective, **parameters):
    data, signal = table()
    target = tables.target_from(signal, "multiclass" if "multi" in objective else "binary")
    if is_frame:
        rows = data.select([*PLAIN, "grade"]).to_pandas(strings_to_categorical=True)
        dataset = lgb.Dataset(rows, target)
    else:
        dataset = lgb.Dataset(store.as_array(data), target, categorical_feature=[3])
    settings = {"objective": objective, "num_leaves": 16, "min_data_per_group": 5}
    return lgb.train(settings | {"verbose": -1, "num_threads": 1} | parameters, dataset, 3)


def imported(*arguments, **parameters):
    return bc.from_lightgbm(trained_by_lightgbm(*arguments, **parameters))


forest = partial(other, bc.Forest, n_estimators=3, max_depth=3)
adaboost = partial(other, bc.AdaBoost, n_estimators=4, max_depth=2)
greedy = partial(other, bc.GreedyForest, max_leaves=12)
statistics = partial(booster, features=["size", "code", "shop"], rows=3000)

RECIPES = {
    **{loss: partial(booster, loss) for loss in tables.LOSSES},
    **{
        own.__name__: own for own in (every_column, text_classes, several_targets, array, continued)
    },
    "quantiles": partial(booster, "quantile", quantiles=[0.9, 0.1, 0.5]),
    "own_objective": partial(booster, objective=lambda y, raw: (raw - y, np.ones_like(y))),
    "offset": partial(booster, "poisson", fit_with={"offset": "exposure"}),
    "adaptive_sampling": partial(booster, sampling="mvs"),
    "checkpoint": checkpoint,
    "symmetric": partial(booster, grow_policy="symmetric", num_leaves=8),
    "statistics": partial(statistics, target_statistics="single"),
    "pairs": partial(statistics, target_statistics="pairs", fit_with={"categorical": ["code"]}),
    **{f"forest_{own}": partial(forest, own, oob_score=True) for own in tables.OBJECTIVES},
    "forest_votes": partial(forest, "multiclass", voting="hard"),
    **{f"adaboost_{own}": partial(adaboost, own) for own in ("binary", "multiclass")},
    **{
        f"adaboost_{own}": partial(adaboost, "squared_error", aggregate=own)
        for own in ("mean", "median")
    },
    **{f"greedy_{own}": partial(greedy, own) for own in tables.OBJECTIVES},
    "lightgbm_frame": partial(imported, True, "regression"),
    "lightgbm_readings": partial(
        imported, False, "binary", zero_as_missing=True, sigmoid=0.7, min_data_in_leaf=5
    ),
    "lightgbm_averaged": partial(
        imported, False, "multiclassova", num_class=3, boosting="rf", feature_fraction=0.7
    ),
}


def main():
    if not store.ROWS.exists():
        pq.write_table(table(20, seed=2, cities=9)[0], store.ROWS)
    for name, recipe in RECIPES.items():
        if not store.model_path(name).exists():
            model = recipe()
            model.save(store.model_path(name))
            found = store.answers(model)
            lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
            store.answers_path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print("Added", name)


if __name__ == "__main__":
    main()
