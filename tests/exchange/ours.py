"""Our own models, with later rows to score, for the tests of both exports."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import boostcore as bc
from boostcore._model.trees import join_trees
from tests import tables
from tests.exchange import models


def frames(objective="squared_error"):
    """Training rows, their target, and rows with new levels and odd numbers."""
    data, signal = models.frame()
    data["gaps"] = np.where(np.arange(len(data)) % 5, np.roll(signal, 1), np.nan)
    data["constant"], data["unused"] = 1.0, pd.Categorical(["only"] * len(data))
    signal = signal + 2 * data["gaps"].isna().to_numpy() - 2 * data["city"].isna().to_numpy()
    later = models.with_new_levels(data)
    later[["size", "gaps"]] = models.with_edges(later[["size", "gaps"]].to_numpy())
    return data, tables.target_from(signal, objective), later


def onnx_inputs(session, data):
    if isinstance(data, np.ndarray):
        return {"input": data}
    return {
        own.name: data[own.name].astype(object).fillna("").to_numpy(object)
        if own.type == "tensor(string)"
        else data[own.name].astype(float).to_numpy()
        for own in session.get_inputs()
    }


def for_loss(loss):
    data, signal, later = frames()
    target, settings = tables.for_loss(loss, signal)
    return tables.fit(data, target, **settings), later


def ranked():
    data, target, later = frames()
    model = tables.fit(data, target, monotone_constraints={"grade": 1})
    assert any(table.ranked for table in model._fitted.trees.tables)
    return model, later


def continued():
    data, target, later = frames()
    first = tables.fit(data[:400], target[:400])
    model = tables.fit(models.with_new_levels(data), target, fit_with={"init_model": first})
    assert len(model._fitted.trees.tables) > len(set(model._fitted.trees.features()) - {-1})
    return model, later


def many_levels():
    rng = np.random.default_rng(0)
    text, effect = tables.category(rng, 8000, 400)
    data = pd.DataFrame({"text": pd.Categorical(text)})
    return tables.fit(data, effect, min_child_samples=1), data


def from_array():
    data, signal = models.awkward()
    model = tables.fit(data, signal, fit_with={"categorical": [4], "ignore": [1]})
    later = models.with_edges(data)
    later[:, 4] = np.trunc(later[:, 4])
    return model, later


def infinite():
    data = np.tile([-np.inf, -1, 1, np.inf, np.nan], 100)[:, None]
    return tables.fit(data, np.tile([0.5, 4, 2, 9, -3], 100)), np.r_[data[:5], [[0], [1e300]]]


def constant():
    data, target, later = frames()
    model = tables.fit(data, target)._fitted
    trees = join_trees(model.trees.between(0, 0))
    return bc.Booster._holding(replace(model, trees=trees), "A model of no rounds"), later


def several_targets():
    data, signal, later = frames()
    return tables.fit(data, np.c_[signal, -(signal**2)]), later


def own_objective():
    data, signal, later = frames()
    return tables.fit(data, signal, objective=lambda y, raw: (raw - y, np.ones_like(y))), later


def ensemble(estimator, objective, **parameters):
    data, target, later = frames(objective)
    model = estimator(objective=objective, n_estimators=7, max_depth=5, **parameters)
    return model.fit(data, target), later


def two_classes_as_many():
    data, target, later = frames("binary")
    return bc.Forest(objective="multiclass", n_estimators=3, max_depth=3).fit(data, target), later


def imported(parameters):
    booster, data, _ = models.for_objective(parameters)
    return bc.from_lightgbm(booster), models.with_edges(data)


def imported_readings():
    data, signal = models.awkward()
    booster = models.train(data, signal, 20, {"categorical_feature": [4]}, zero_as_missing=True)
    return bc.from_lightgbm(booster), models.with_edges(data)


def imported_frame():
    data, signal, later = frames()
    return bc.from_lightgbm(models.train(data, signal, 20, zero_as_missing=True)), later


PLAIN = [ranked, continued, many_levels, from_array, infinite, constant, several_targets]
# Those whose raw scores and predictions both formats match.
CASES = {
    **{make.__name__: make for make in [*PLAIN, own_objective, imported_readings, imported_frame]},
    **{loss: partial(for_loss, loss) for loss in tables.LOSSES},
    **{f"forest {name}": partial(ensemble, bc.Forest, name) for name in tables.OBJECTIVES},
    "forest of two classes as many": two_classes_as_many,
    "forest of votes": partial(ensemble, bc.Forest, "multiclass", voting="hard"),
    "adaboost binary": partial(ensemble, bc.AdaBoost, "binary"),
    "adaboost mean": partial(ensemble, bc.AdaBoost, "squared_error", aggregate="mean"),
    **{f"imported {own}": partial(imported, own) for own in models.OBJECTIVES},
}
