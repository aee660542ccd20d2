"""Resolves `auto` values from the table. The result can be passed back in as parameters."""

import math
from typing import Any

from boostcore._data.dataset import Dataset
from boostcore._data.roles import Roles
from boostcore._data.target import Target
from boostcore._loss.losses import (
    CLASS_OBJECTIVES,
    OWN_PARAMETERS,
    objective_name,
    require_target_order,
)
from boostcore._model.model import Model
from boostcore._train.inputs import Inputs
from boostcore._train.sampling import FEWEST_ROWS_TO_SAMPLE
from boostcore._wording import some, with_article
from boostcore.errors import DataError, ParameterError

MOST_AUTO_ROUNDS = 5000
# Below this, rounds are cheap and rows are dear: small steps, symmetric trees, and a refit.
SMALL_TABLE_ROWS = 100_000
# A symmetric tree tests only six columns, which is too few on a very wide table.
MOST_SYMMETRIC_COLUMNS = 250
LEAST_NODE_SHARE = 0.15
# With fewer rows, a hold-out says nothing.
FEWEST_ROWS_TO_HOLD_OUT = 20


def choose_objective(target: Target) -> str:
    if not target.is_labels and target.has_fractions():
        return "squared_error"
    distinct = target.distinct()
    if target.is_labels:
        return "binary" if len(distinct) <= 2 else "multiclass"
    if len(distinct) > 100:
        return "squared_error"
    if set(distinct.tolist()) <= {0, 1} or set(distinct.tolist()) <= {-1, 1}:
        return "binary"
    raise ParameterError(
        f"{target.subject} holds {len(distinct)} distinct whole numbers "
        f"({some(distinct.tolist())}), "
        f"which could be classes or quantities. Pass objective="
        f"{'binary' if len(distinct) == 2 else 'multiclass'!r} or objective='squared_error'."
    )


def resolve_stopping(
    params: dict[str, Any], row_count: int, has_valid: bool, patience: int = 50
) -> None:
    if has_valid and params["validation_fraction"] is not None:
        raise ParameterError("Pass valid= or validation_fraction, not both.")
    if params["n_estimators"] == "auto":
        asked_to_stop = (
            has_valid or params["early_stopping_rounds"] or params["validation_fraction"]
        )
        if row_count < FEWEST_ROWS_TO_HOLD_OUT and not asked_to_stop:
            params["n_estimators"] = 100
            return
        params["n_estimators"] = MOST_AUTO_ROUNDS
        params["early_stopping_rounds"] = params["early_stopping_rounds"] or patience
    if params["early_stopping_rounds"] and not has_valid and not params["validation_fraction"]:
        params["validation_fraction"] = 0.1 if row_count >= 1000 else 0.2


def _resolve_sampling(params: dict[str, Any], row_count: int) -> None:
    if params["sampling"] == "auto" and params["subsample"] is not None:
        params["sampling"] = "uniform"
    elif params["sampling"] == "auto":
        # The sampler must know how much of the loss is left, which these two cannot say by row.
        is_judged = objective_name(params["objective"]) not in ("lambdarank", "custom")
        params["sampling"] = "mvs" if is_judged and row_count >= FEWEST_ROWS_TO_SAMPLE else "none"
    if params["sampling"] == "goss":
        params["top_rate"] = params["top_rate"] or 0.2
        params["other_rate"] = params["other_rate"] or 0.1
        if params["top_rate"] + params["other_rate"] > 1:
            raise ParameterError("top_rate and other_rate must add up to 1 at most.")


def resolve_objective(params: dict[str, Any], roles: Roles) -> Any:
    if params["objective"] != "auto":
        return params["objective"]
    implied = [objective for name, objective in OWN_PARAMETERS.items() if params.get(name)]
    implied += ["lambdarank"] * (roles.queries is not None)
    implied += ["squared_error"] * (len(roles.targets) > 1)
    return implied[0] if implied else choose_objective(roles.target)


def _resolve_own_parameters(params: dict[str, Any]) -> None:
    objective = objective_name(params["objective"])
    for name, owner in OWN_PARAMETERS.items():
        if params[name] is not None and objective != owner:
            raise ParameterError(f"{name} is for objective={owner!r}, not {objective!r}.")
    if objective == "quantile":
        params["quantiles"] = params["quantiles"] or 0.5
    if objective == "tweedie":
        params["tweedie_power"] = params["tweedie_power"] or 1.5


def _refuse_misfits(params: dict[str, Any], roles: Roles) -> None:
    objective, target = objective_name(params["objective"]), roles.target
    if objective == "multiclass" and not target.is_labels and target.has_fractions():
        raise DataError(
            f"{target.subject} holds fractions, but objective='multiclass' needs classes."
        )
    if params["class_weight"] is not None and objective not in CLASS_OBJECTIVES:
        raise ParameterError(f"class_weight needs classes, but the objective is {objective!r}.")
    if objective == "lambdarank" and roles.queries is None:
        raise ParameterError("objective='lambdarank' needs query=, an id for each row.")
    if roles.queries is not None and objective not in ("lambdarank", "custom"):
        raise ParameterError(
            f"query= is for ranking, not objective={objective!r}. "
            "To keep rows together, use group=."
        )
    if objective == "multiclass" and roles.offsets is not None:
        raise ParameterError("objective='multiclass' takes no offset.")
    if len(roles.targets) > 1 and objective in (*CLASS_OBJECTIVES, "lambdarank"):
        raise ParameterError(f"objective={objective!r} takes one target, not {len(roles.targets)}.")
    if len(roles.targets) > 1 and isinstance(params.get("quantiles"), list):
        raise ParameterError("A list of quantiles takes one target. Fit a model for each.")


def _inherit(given: dict[str, Any], roles: Roles, earlier: Model) -> dict[str, Any]:
    before = earlier.params | {"objective": earlier.objective}
    is_open = {name: value == "auto" for name, value in given.items()}
    is_open |= {name: given[name] is None for name in OWN_PARAMETERS}
    is_open |= {"n_estimators": False, "refit": False, "verbose": False}
    is_open["sampling"] &= given["subsample"] is None and before["sampling"] in ("none", "mvs")
    params = {name: before[name] if is_open[name] else value for name, value in given.items()}
    if objective_name(params["objective"]) != earlier.objective:
        raise ParameterError(
            f"init_model has objective={earlier.objective!r}, which cannot change."
        )
    if params["quantiles"] != before["quantiles"]:
        raise ParameterError(
            f"init_model has quantiles={before['quantiles']}, which cannot change."
        )
    if len(roles.targets) != earlier.target_count:
        raise DataError(f"init_model has {earlier.target_count} targets, not {len(roles.targets)}.")
    require_target_order(roles, earlier.role_names)
    return params


def _min_child_weight(roles: Roles) -> float:
    # Weights have a mean of 1, so a few huge ones leave all other rows far below it.
    return 1e-3 * (1 if roles.weights is None else float(roles.share.team.span(roles.weights)[0]))


def _max_bin(given: dict[str, Any], train: Dataset) -> int:
    if given["max_bin"] not in ("auto", max_bin := train._binning.max_bin):
        raise ParameterError(
            f"max_bin is {given['max_bin']}, but the Dataset was binned with max_bin={max_bin}."
        )
    return max_bin


def node_share(column_count: int) -> float:
    """Splits that choose among few columns give unlike trees, whose errors cancel."""
    return round(min(1.0, max(LEAST_NODE_SHARE, 1.5 / math.sqrt(column_count))), 2)


def resolve_direct(given: dict[str, Any], inputs: Inputs, estimator: str) -> dict[str, Any]:
    """What every method but the Booster has in common."""
    roles, method = inputs.train._roles, with_article(estimator)
    for argument, values in {"offset=": roles.offsets, "query=": roles.queries}.items():
        if values is not None:
            raise ParameterError(f"{argument} is for a Booster, not {method}.")
    if len(roles.targets) > 1:
        raise ParameterError(f"Several targets are for a Booster; {method} takes one.")
    params = given | {
        "objective": resolve_objective(given, roles),
        "max_bin": _max_bin(given, inputs.train),
    }
    if params["min_child_weight"] == "auto":
        params["min_child_weight"] = _min_child_weight(roles)
    _refuse_misfits(params, roles)
    if params["objective"] == "binary" and roles.target.is_probabilities():
        raise DataError(
            f"{roles.target.subject} holds fractions, but {method} needs classes. "
            "Use objective='squared_error'."
        )
    return params


def resolve(
    given: dict[str, Any], train: Dataset, has_valid: bool, earlier: Model | None
) -> dict[str, Any]:
    """Leaves `max_delta_step`, `huber_delta`, and what depends on the target statistics."""
    roles, row_count = train._roles, train._roles.share.total
    params = _inherit(given, roles, earlier) if earlier else dict(given)
    params["objective"] = resolve_objective(params, roles)
    _resolve_own_parameters(params)
    _refuse_misfits(params, roles)
    finds_rounds, is_small = given["n_estimators"] == "auto", row_count < SMALL_TABLE_ROWS
    shapes_trees = given["num_leaves"] != "auto" or given["max_depth"] is not None
    is_narrow = train.shape[1] <= MOST_SYMMETRIC_COLUMNS
    is_cautious = finds_rounds and is_small and is_narrow and not shapes_trees
    if params["grow_policy"] == "auto":
        params["grow_policy"] = "symmetric" if is_cautious else "leafwise"
    whole_levels = params["grow_policy"] != "leafwise" and given["max_depth"] is not None
    is_symmetric = params["grow_policy"] == "symmetric"
    usual_leaves = 64 if is_symmetric else 127 if finds_rounds and not is_small else 31
    is_hold_out_ours = finds_rounds and not (has_valid or given["validation_fraction"])
    chosen = {
        "learning_rate": 0.03 if finds_rounds and is_small else 0.1,
        "colsample_bynode": "auto" if finds_rounds else 1.0,
        # With `time`, the hold-out has the rows that are most like those to come.
        "refit": is_hold_out_ours
        and not given["time_limit"]
        and (is_small or roles.times is not None),
        "num_leaves": None if whole_levels else usual_leaves,
        # A symmetric test is judged on a whole level's rows, and must be able to part every leaf.
        "min_child_samples": 1 if is_symmetric else max(1, min(20, row_count // 10)),
        "category_smoothing": 50.0 if is_symmetric else 10.0,
        "category_lambda": 30.0 if is_symmetric else 10.0,
        "min_child_weight": _min_child_weight(roles),
    }
    params |= {name: value for name, value in chosen.items() if params[name] == "auto"}
    params["max_bin"] = _max_bin(given, train)
    resolve_stopping(params, row_count, has_valid, patience=100 if is_small else 50)
    _resolve_sampling(params, row_count)
    return params
