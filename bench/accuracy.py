"""Every library's defaults against the others': held-out loss and time to fit."""

import importlib.util
import statistics
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import boostcore as bc
from bench.duel import time_in_turn
from bench.problem import Problem
from bench.targets import Verdict

# The defaults were settled on the first four alone.
TUNED_ON = ("adult", "amazon_access", "california_housing", "flights")
TABLES = (*TUNED_ON, "ames", "bank_marketing", "beijing_pm25", "letter")
# CatBoost's 1,000 rounds are far too few there, which would flatter the mean.
LEFT_OUT_OF_MEAN = "beijing_pm25"


class Outcome(NamedTuple):
    loss: float
    seconds: float


def _catboost(has_classes: bool, threads: int, categories: list[int]) -> Any:
    import catboost

    return (catboost.CatBoostClassifier if has_classes else catboost.CatBoostRegressor)(
        thread_count=threads, cat_features=categories, verbose=False, allow_writing_files=False
    )


def _lightgbm(has_classes: bool, threads: int, categories: list[int]) -> Any:
    import lightgbm

    kind = lightgbm.LGBMClassifier if has_classes else lightgbm.LGBMRegressor
    return kind(n_jobs=threads, verbose=-1)


def _xgboost(has_classes: bool, threads: int, categories: list[int]) -> Any:
    import xgboost

    kind = xgboost.XGBClassifier if has_classes else xgboost.XGBRegressor
    return kind(n_jobs=threads, enable_categorical=True)


PEERS: dict[str, Callable[[bool, int, list[int]], Any]] = {
    "catboost": _catboost,
    "lightgbm": _lightgbm,
    "xgboost": _xgboost,
}


def _one_split(problem: Problem, seed: int, peers: list[str], threads: int) -> dict[str, Outcome]:
    import pandas as pd

    (numbers, categories), (train, test) = problem.as_numbers(), problem.split(seed)
    # CatBoost takes no missing level, so for all peers that is a level of its own.
    frame = pd.DataFrame(numbers.features).fillna(dict.fromkeys(categories, -1))
    frame = frame.astype(dict.fromkeys(categories, "int32"))
    frame = frame.astype(dict.fromkeys(categories, "category"))
    models = {"boostcore": bc.Booster(objective=problem.objective, n_jobs=threads, verbose=False)}
    models |= {name: PEERS[name](bool(problem.class_count), threads, categories) for name in peers}
    outcomes = {}
    for name, model in models.items():
        rows = problem.rows if name == "boostcore" else frame.iloc.__getitem__
        fit = time_in_turn({name: partial(model.fit, rows(train), problem.target[train])}, 1)[name]
        predict = (
            getattr(model, "predict_proba", model.predict) if problem.class_count else model.predict
        )
        outcomes[name] = Outcome(problem.loss(test, predict(rows(test))), fit.seconds)
    return outcomes


def _beside_catboost(tables: dict[str, dict[str, Outcome]]) -> Iterable[Verdict]:
    losses = {name: own["boostcore"].loss / own["catboost"].loss for name, own in tables.items()}
    speeds = [own["catboost"].seconds / own["boostcore"].seconds for own in tables.values()]
    yield Verdict(
        "share of tables below CatBoost",
        statistics.mean(float(r < 1) for r in losses.values()),
        0.75,
    )
    if counted := [ratio for name, ratio in losses.items() if name != LEFT_OUT_OF_MEAN]:
        yield Verdict(
            "loss over CatBoost's, geometric mean", statistics.geometric_mean(counted), 0.99, False
        )
    yield Verdict("speed over CatBoost, geometric mean", statistics.geometric_mean(speeds), 5)


def compare_defaults(problems: Iterable[Problem], splits: int, threads: int) -> None:
    print(f"Default settings, {threads} threads; the mean of {splits} splits")
    peers = [name for name in PEERS if importlib.util.find_spec(name)]
    for name in sorted(PEERS.keys() - peers):
        print(f"skipped {name}: it is not installed")
    tables = {}
    for problem in problems:
        runs = [_one_split(problem, seed, peers, threads) for seed in range(splits)]
        means = tables[problem.name] = {
            name: Outcome(*map(statistics.mean, zip(*(run[name] for run in runs), strict=True)))
            for name in runs[0]
        }
        print(f"\n{problem.name}{' (tuned on)' * (problem.name in TUNED_ON)}")
        for name, own in means.items():
            print(f"  {name:12}{own.loss:12.5g}{own.seconds:9.2f} s", flush=True)
        if peers:
            ratio = means["boostcore"].loss / min(means[name].loss for name in peers)
            print(f"  {Verdict('loss over the best peer', ratio, 1.02, False)}", flush=True)
    if tables and "catboost" in peers:
        print("", *_beside_catboost(tables), sep="\n")
