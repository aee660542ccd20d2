"""What a model from outside must satisfy. Each check raises ValueError."""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore._data.bins import bin_count, is_levels
from boostcore._data.schema import Schema
from boostcore._data.sources.base import MAX_COLUMNS
from boostcore._loss.losses import CLASS_OBJECTIVES, OBJECTIVES, OWN_PARAMETERS
from boostcore._model.model import Model

SAMPLER_STATE = {"share", "first_loss", "loss_left", "gain", "noise", "rounds"}


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _check_array_width(schema: Schema) -> None:
    if (width := schema.array_width) is None:
        return
    expect(type(width) is int and 0 < width <= MAX_COLUMNS, "bad array width")
    for name in schema.names:
        is_position = re.fullmatch("f(0|[1-9][0-9]*)", name) and int(name[1:]) < width
        expect(is_position, "a feature is no column of the array")


def _check_classes(model: Model) -> None:
    expect((model.class_count >= 2) == (model.objective in CLASS_OBJECTIVES), "wrong classes")
    if model.classes is not None:
        labels = model.classes.tolist()
        expect(2 <= len(labels) == len(set(labels)), "a class is repeated or alone")
        expect(model.objective != "binary" or len(labels) == 2, "wrong classes")
        expect(model.target_count == 1, "wrong number of targets")


def _check_parameters(model: Model) -> None:
    """Those that scoring goes by. The estimator checks each one's range."""
    params, objective = model.params, model.objective
    expect(params.get("objective", objective) == objective, "two objectives")
    for name, owner in OWN_PARAMETERS.items():
        expect((params.get(name) is not None) == (objective == owner), f"wrong {name}")
    if model.estimator != "Booster":
        is_plain = objective in ("squared_error", *CLASS_OBJECTIVES) and not model.has_offset
        expect(is_plain and model.target_count == 1, "a task that only a Booster has")
    if model.estimator == "AdaBoost":
        expect((params["aggregate"] is None) == bool(model.class_count), "wrong aggregate")
    for role, names in model.role_names.items():
        if isinstance(names, list):
            expect(role == "target" and 1 < len(names) == model.target_count, "wrong roles")


def _check_results(model: Model) -> None:
    shapes = {name: values.shape for name, values in model.results.items()}
    expected: dict[str, tuple[int, ...]] = {}
    if model.estimator == "AdaBoost":
        expected = dict.fromkeys(("errors", "alphas"), (len(model.trees),))
    elif model.estimator == "Forest" and shapes:
        columns = (model.class_count,) if model.class_count > 2 else ()
        expected = {"oob_prediction": (shapes["oob_prediction"][0], *columns), "oob_score": (1,)}
    expect(shapes == expected, "wrong results")


def _is_sampler_state(state: Any) -> bool:
    return state is None or (
        state.keys() == SAMPLER_STATE
        and not any(map(math.isnan, state.values()))
        and 0 < state["share"] <= 1
        and state["rounds"] >= 0
    )


def _check_progress(model: Model) -> None:
    progress = model.progress
    by_round = progress["samplers"] if "origin" in progress else []
    expect(all(map(_is_sampler_state, [progress.get("sampler"), *by_round])), "wrong progress")
    expect(all(len(curve) >= len(by_round) for curve in model.history.values()), "wrong history")


def _check_tables(model: Model) -> None:
    for table in (side for own in model.trees.tables for side in own.sides()):
        index, values = table.feature, table.values
        expect(index >= 0, "a table of no feature")
        feature = model.schema.features[index]
        expect(feature.categorical == is_levels(values), "a table of the wrong kind")
        special = "truncated" if feature.categorical else "zero is missing"
        expect(
            table.reading == "plain" or (table.reading, feature.kind) == (special, "number"),
            "wrong reading",
        )
        if is_levels(values):
            is_text = values.type == pa.large_string()
            expect(is_text == (feature.kind == "text") and not values.null_count, "wrong levels")
        else:
            expect(values.ndim == 1 and (values < np.inf).all(), "a threshold is not a number")
            expect((values[1:] > values[:-1]).all(), "thresholds out of order")


def _check_trees(model: Model) -> None:
    trees = model.trees
    for field in ("value", "gain", "hessian"):
        expect(np.isfinite(trees.nodes[field]).all(), f"a node's {field} is not finite")
    expect(trees.nodes["table"].min(initial=0) >= -1, "a node names no table")
    _ = model.predictor  # the core checks the trees' structure
    listing = trees.nodes[trees.listing_splits()]
    bin_counts = np.array([bin_count(table.values) for table in trees.tables], int)
    limits = np.repeat(bin_counts[listing["table"]], listing["level_count"])
    expect(((trees.levels > 0) & (trees.levels < limits)).all(), "a split lists an unknown level")
    has_shares = model.loss.outputs > model.combination.trees_per_round
    expect(
        ((trees.nodes["last_left"] > 0) == has_shares)[trees.nodes["table"] < 0].all(),
        "wrong leaves",
    )
    expect(
        (trees.classes < model.loss.outputs).all() and np.isfinite(trees.shares).all(),
        "wrong shares",
    )


def _check_link(model: Model) -> None:
    if model.link:
        expect(model.estimator == "Booster" and 0 < model.link.factor < np.inf, "wrong link")
        outputs = {1, 2} if model.class_count == 2 else {model.class_count or model.target_count}
        expect(len(model.starting_scores) in outputs, "wrong starting scores")
        expect(model.link.function != "softmax" or len(model.starting_scores) > 1, "wrong link")


def check_model(model: Model) -> None:
    _check_link(model)
    expect(model.objective in OBJECTIVES, f"unknown objective {model.objective!r}")
    _check_array_width(model.schema)
    _check_classes(model)
    _check_parameters(model)
    _check_results(model)
    _check_progress(model)
    expect(0 < model.target_count <= len(model.starting_scores), "wrong number of targets")
    expect(model.starting_scores.shape == (model.loss.outputs,), "wrong starting scores")
    expect(np.isfinite(model.starting_scores).all(), "a score is not finite")
    combination = model.combination
    expect(len(model.trees) % combination.trees_per_round == 0, "an incomplete round")
    expect(
        combination.weights.shape == (len(model.trees) // combination.trees_per_round,)
        and np.isfinite(combination.weights).all(),
        "wrong weights",
    )
    expect(
        combination.kind == "sum" or (model.rounds and combination.weights.min() > 0),
        "wrong weights",
    )
    _check_tables(model)
    _check_trees(model)
