"""Times forests and AdaBoost beside scikit-learn and oneDAL."""

import importlib.util
import math
import pickle
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import boostcore as bc
from bench import tables
from bench.duel import Case, Settings, run_cases, time_in_turn
from bench.problem import Problem
from bench.targets import Verdict
from datasets import generators

TREES, ROUNDS, FEWEST_TIMED_ROWS = 100, 50, 100_000
# How many times as fast as each peer.
SPEEDS = {
    "forest": {"scikit-learn": 10, "oneDAL": 2},
    "extra_trees": {"scikit-learn": 4},
    "adaboost": {"scikit-learn": 150},
}
GENERATED = {
    "dense_100k": partial(tables.generated, generators.dense, "binary", 100_000),
    "quantity_100k": partial(tables.generated, generators.small, "squared_error", 100_000),
    "ten_classes_100k": partial(
        tables.generated, generators.many_classes, "multiclass", 100_000, classes=10
    ),
}


def _contenders(method: str, problem: Problem, threads: int) -> dict[str, Any]:
    from sklearn import ensemble

    kind, columns = "Classifier" if problem.class_count else "Regressor", problem.features.shape[1]
    if method == "adaboost":
        ours = bc.AdaBoost(
            objective=problem.objective,
            n_estimators=ROUNDS,
            n_jobs=threads,
            max_depth=1 if problem.class_count else 3,
        )
        return {
            "boostcore": ours,
            "scikit-learn": getattr(ensemble, f"AdaBoost{kind}")(
                n_estimators=ROUNDS, random_state=0
            ),
        }
    drawn = math.isqrt(columns) if problem.class_count else max(1, columns // 3)
    shared: dict[str, Any] = {"n_estimators": TREES, "n_jobs": threads, "random_state": 0}
    name = ("RandomForest" if method == "forest" else "ExtraTrees") + kind
    made = {
        "boostcore": bc.Forest(
            objective=problem.objective,
            colsample_bynode=drawn / columns,
            extra_trees=method != "forest",
            **shared,
        ),
        "scikit-learn": getattr(ensemble, name)(max_features=drawn, **shared),
    }
    if importlib.util.find_spec("sklearnex"):
        made["oneDAL"] = getattr(importlib.import_module("sklearnex.ensemble"), name)(
            max_features=drawn, **shared
        )
    return made


def _quality(problem: Problem, rows: Any, predictions: Any) -> float:
    target = problem.target[rows]
    return (
        float(np.mean(predictions == target))
        if problem.class_count
        else problem.loss(rows, predictions)
    )


def _saved_bytes(model: Any) -> int:
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return Path(folder, "model").stat().st_size


def race(method: str, table: str, settings: Settings) -> Iterator[str | Verdict]:
    problem = GENERATED[table]() if table in GENERATED else tables.load(table, settings.tables)
    numbers, (train, test) = problem.as_numbers()[0], problem.split(0)
    models = _contenders(method, problem, settings.threads)
    if np.isnan(numbers.features).any():
        models.pop("oneDAL", None)  # it hands such tables to scikit-learn
    inputs = {name: problem if name == "boostcore" else numbers for name in models}
    fits = time_in_turn(
        {
            name: partial(own.fit, inputs[name].rows(train), problem.target[train])
            for name, own in models.items()
        },
        settings.repeats,
    )
    calls = {
        name: own.predict_class if name == "boostcore" and problem.class_count else own.predict
        for name, own in models.items()
    }
    scored = time_in_turn(
        {name: partial(call, inputs[name].rows(test)) for name, call in calls.items()}, 3
    )
    quality = {name: _quality(problem, test, own.result) for name, own in scored.items()}
    measure = "accuracy" if problem.class_count else "rmse"
    for name in models:
        times = f"fit {fits[name].seconds:7.3f} s, predict {scored[name].seconds:6.3f} s"
        yield f"{name:14}{times}, {measure} {quality[name]:.5g}"
    ours, theirs = quality["boostcore"], quality["scikit-learn"]
    if problem.class_count:
        yield Verdict("points of accuracy over scikit-learn", 100 * (ours - theirs), -0.5)
    else:
        yield Verdict("rmse over scikit-learn's", ours / theirs, 1.01, False)
    is_large = len(problem.target[train]) >= FEWEST_TIMED_ROWS
    for peer, speed in SPEEDS[method].items():
        if peer in fits and (is_large or method == "extra_trees"):
            yield Verdict(
                f"speed over {peer}", fits[peer].seconds / fits["boostcore"].seconds, speed
            )
    if method != "adaboost":
        yield Verdict(
            "prediction speed over scikit-learn",
            scored["scikit-learn"].seconds / scored["boostcore"].seconds,
            3,
        )
        yield Verdict(
            "saved size over its pickle",
            _saved_bytes(models["boostcore"]) / len(pickle.dumps(models["scikit-learn"])),
            0.25,
            False,
        )


CASES: dict[str, Case] = {
    f"{method}_{table}": partial(race, method, table)
    for method in SPEEDS
    for table in (*GENERATED, "bank_marketing", "california_housing", "letter", "adult", "flights")
    # scikit-learn's AdaBoost takes no missing values.
    if method != "adaboost" or table not in ("adult", "bank_marketing", "flights", "quantity_100k")
}

if __name__ == "__main__":
    run_cases(__doc__, CASES)
