"""Resolves `auto` values from the table. The result can be passed back in as parameters."""

from typing import Any

from boostcore._data.roles import Roles
from boostcore._data.target import Target
from boostcore._loss.losses import CLASS_OBJECTIVES
from boostcore._train.sampling import FEWEST_ROWS_TO_SAMPLE
from boostcore._wording import some
from boostcore.errors import DataError, ParameterError

MOST_AUTO_ROUNDS = 5000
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


def _resolve_stopping(params: dict[str, Any], row_count: int, has_valid: bool) -> None:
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
        params["early_stopping_rounds"] = params["early_stopping_rounds"] or 50
    if params["early_stopping_rounds"] and not has_valid and not params["validation_fraction"]:
        params["validation_fraction"] = 0.1 if row_count >= 1000 else 0.2


def _resolve_sampling(params: dict[str, Any], row_count: int) -> None:
    if params["sampling"] == "auto" and params["subsample"] is not None:
        params["sampling"] = "uniform"
    elif params["sampling"] == "auto":
        params["sampling"] = "mvs" if row_count >= FEWEST_ROWS_TO_SAMPLE else "none"
    if params["sampling"] == "goss":
        params["top_rate"] = params["top_rate"] or 0.2
        params["other_rate"] = params["other_rate"] or 0.1
        if params["top_rate"] + params["other_rate"] > 1:
            raise ParameterError("top_rate and other_rate must add up to 1 at most.")


def resolve(given: dict[str, Any], roles: Roles, max_bin: int, has_valid: bool) -> dict[str, Any]:
    target = roles.target
    row_count = len(target.values)
    objective = choose_objective(target) if given["objective"] == "auto" else given["objective"]
    has_classes = objective in CLASS_OBJECTIVES
    if objective == "multiclass" and not target.is_labels and target.has_fractions():
        raise DataError(
            f"{target.subject} holds fractions, but objective='multiclass' needs classes."
        )
    if given["class_weight"] is not None and not has_classes:
        raise ParameterError(f"class_weight needs classes, but the objective is {objective!r}.")
    if given["max_bin"] not in ("auto", max_bin):
        raise ParameterError(
            f"max_bin is {given['max_bin']}, but the Dataset was binned with max_bin={max_bin}."
        )
    whole_levels = given["grow_policy"] == "depthwise" and given["max_depth"] is not None
    chosen = {
        "objective": objective,
        "learning_rate": 0.05 if given["n_estimators"] == "auto" and row_count < 100_000 else 0.1,
        "num_leaves": None if whole_levels else 31,
        "min_child_samples": max(1, min(20, row_count // 10)),
        # Weights have a mean of 1, so a few huge ones leave all other rows far below it.
        "min_child_weight": 1e-3 * (1 if roles.weights is None else float(roles.weights.min())),
        "max_delta_step": 10.0 if has_classes else None,
        "max_bin": max_bin,
        "target_statistics": "none",
    }
    params = given | {name: value for name, value in chosen.items() if given[name] == "auto"}
    _resolve_stopping(params, row_count, has_valid)
    _resolve_sampling(params, row_count)
    return params
