"""Fits of every kind with their inputs and results, for another processor to repeat.

`python -m tests.core.recording FILE` writes them. The inputs go along, because NumPy's own random
numbers and arithmetic differ between processors in the last bit.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import boostcore as bc
from tests.tables import LOSSES, for_loss, mixed, numeric, sparse

ROWS = 3000
BOOSTER = {"n_estimators": 4, "sampling": "none"}
FOREST = {"n_estimators": 2}
MONOTONE = {"monotone_constraints": {"plain 0": 1}, "reg_alpha": 1}

# Each case: the class, its parameters, the table and the loss.
CASES = {
    **{loss: (bc.Booster, BOOSTER, mixed, loss) for loss in LOSSES},
    "uniform": (bc.Booster, BOOSTER | {"sampling": "uniform", "subsample": 0.4}, mixed, "binary"),
    "goss": (bc.Booster, BOOSTER | {"sampling": "goss"}, numeric, "binary"),
    "mvs": (bc.Booster, BOOSTER | {"sampling": "mvs", "subsample": 0.3}, sparse, "huber"),
    "wide bins": (bc.Booster, BOOSTER | {"max_bin": 2000}, mixed, "squared_error"),
    "levels": (bc.Booster, BOOSTER | {"target_statistics": "none"}, mixed, "squared_error"),
    "pairs": (bc.Booster, BOOSTER | {"target_statistics": "pairs"}, mixed, "binary"),
    "monotone": (bc.Booster, BOOSTER | MONOTONE, mixed, "squared_error"),
    "symmetric": (bc.Booster, BOOSTER | {"grow_policy": "symmetric"}, mixed, "binary"),
    "stopped": (bc.Booster, {"learning_rate": 0.9, "early_stopping_rounds": 2}, numeric, "binary"),
    "forest": (bc.Forest, FOREST, mixed, "squared_error"),
    "forest of classes": (bc.Forest, FOREST, mixed, "multiclass"),
    "extra trees": (bc.Forest, FOREST | {"extra_trees": True}, mixed, "binary"),
    "adaboost": (bc.AdaBoost, {"n_estimators": 5}, mixed, "multiclass"),
    "adaboost for quantities": (bc.AdaBoost, {"n_estimators": 5}, numeric, "squared_error"),
    "greedy forest": (bc.GreedyForest, {"max_leaves": 150}, mixed, "binary"),
}


def inputs_of(case):
    _, _, make_table, loss = CASES[case]
    data, signal = make_table(rows=ROWS)
    target, settings = for_loss(loss, signal)
    weight = np.random.default_rng(0).exponential(size=ROWS)
    fit_with = {"data": data, "target": target, "weight": weight} | settings.pop("fit_with")
    return settings, fit_with


def results_of(case, settings, fit_with):
    """As bytes or text, so that equal results have equal bits."""
    kind, parameters, _, _ = CASES[case]
    model, data = kind(**parameters, **settings).fit(**fit_with), fit_with["data"]
    results = {
        "trees": repr(model.trees().to_pydict()),
        "history": repr(model.history_),
        "batch": model.predict(data).tobytes(),
        "rows": [model.predict(data[row : row + 1]).tobytes() for row in range(8)],
    }
    if kind is not bc.AdaBoost:  # a median of trees has no SHAP values
        results["shap"] = model.shap_values(data[:70]).values.tobytes()
    return results


def record(case):
    inputs = inputs_of(case)
    return inputs, results_of(case, *inputs)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps({case: record(case) for case in CASES}))
