"""Compares the Regularized Greedy Forest with rgf-python, at the same leaves and penalty."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import boostcore as bc
from bench import tables
from bench.duel import Case, Settings, run_cases, time_in_turn
from datasets import generators

LEAVES, MIN_ROWS = 2000, 10
# rgf-python's `l2` goes with the mean loss, and `reg_lambda` with the sum.
PENALTIES = {"squared_error": 0.1, "binary": 0.01}
GENERATED = {"small_5k": partial(tables.generated, generators.small, "squared_error", 5000)}


def race(table: str, settings: Settings) -> Iterator[str]:
    from rgf.sklearn import RGFClassifier, RGFRegressor

    problem = GENERATED[table]() if table in GENERATED else tables.load(table, settings.tables)
    # rgf-python takes neither categories nor missing values, so both get the same plain numbers.
    numbers, (train, test) = np.nan_to_num(problem.as_numbers()[0].features), problem.split(0)
    target, penalty = problem.target[train], PENALTIES[problem.objective]
    ours = bc.GreedyForest(
        objective=problem.objective,
        max_leaves=LEAVES,
        reg_lambda=penalty * len(target),
        min_child_samples=MIN_ROWS,
        n_jobs=settings.threads,
    )
    theirs = (RGFClassifier if problem.class_count else RGFRegressor)(
        max_leaf=LEAVES, l2=penalty, min_samples_leaf=MIN_ROWS, test_interval=LEAVES
    )
    models = {"boostcore": ours, "rgf-python": theirs}
    fits = time_in_turn(
        {name: partial(own.fit, numbers[train], target) for name, own in models.items()},
        settings.repeats,
    )
    for name, own in models.items():
        predict = own.predict_proba if problem.class_count else own.predict
        loss = problem.loss(test, predict(numbers[test]))
        measure = "log loss" if problem.class_count else "rmse"
        yield f"{name:12}fit {fits[name].seconds:7.3f} s, {measure} {loss:.5g}"


CASES: dict[str, Case] = {
    table: partial(race, table) for table in (*GENERATED, "california_housing", "bank_marketing")
}

if __name__ == "__main__":
    run_cases(__doc__, CASES)
