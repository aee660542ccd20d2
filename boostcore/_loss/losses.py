"""The loss that each objective stands for."""

from typing import Any

from boostcore._data.roles import Roles
from boostcore._data.truth import Truth
from boostcore._loss.base import Loss
from boostcore._loss.classification import Logistic, Softmax
from boostcore._loss.custom import Custom
from boostcore._loss.ranking import LambdaRank
from boostcore._loss.regression import AbsoluteError, Huber, Quantile, SquaredError, Tweedie
from boostcore._types import Array
from boostcore._wording import some
from boostcore.errors import DataError

CLASS_OBJECTIVES = ("binary", "multiclass")
OBJECTIVES = (
    *("squared_error", "absolute_error", "huber", "quantile", "poisson", "gamma", "tweedie"),
    *CLASS_OBJECTIVES,
    "lambdarank",
    "custom",  # what a saved model has in place of a function
)
# The parameters that belong to one objective each.
OWN_PARAMETERS = {"quantiles": "quantile", "huber_delta": "huber", "tweedie_power": "tweedie"}


def objective_name(objective: Any) -> str:
    return "custom" if callable(objective) else str(objective)


def make_loss(
    params: dict[str, Any], class_count: int, target_count: int, estimator: str = "Booster"
) -> Loss:
    match objective := params["objective"]:
        case "squared_error":
            return SquaredError(target_count)
        case "absolute_error":
            return AbsoluteError(target_count)
        case "huber":
            return Huber(target_count, float(params["huber_delta"]))
        case "quantile":
            return Quantile(target_count, params["quantiles"])
        case "poisson" | "gamma" | "tweedie":
            power = {"poisson": 1, "gamma": 2}.get(objective) or params["tweedie_power"]
            return Tweedie(target_count, objective, float(power))
        case "binary" | "multiclass":
            return (Logistic if class_count == 2 else Softmax)(class_count, estimator)
        case "lambdarank":
            return LambdaRank()
    return Custom(target_count, objective if callable(objective) else None)


def require_target_order(roles: Roles, trained_with: dict[str, Any]) -> None:
    """Several targets go by position, so a name in another place would meet the wrong trees."""
    now, before = roles.names.get("target"), trained_with.get("target")
    if isinstance(now, list) and isinstance(before, list):
        for name, earlier in zip(now, before, strict=False):
            if name != earlier and name in before:
                raise DataError(f"The targets must be in the order of training: {some(before)}.")


def checked_truth(roles: Roles, loss: Loss, classes: Array | None, target_count: int) -> Truth:
    """The rows of a table that a model is judged on."""
    if len(roles.targets) != target_count:
        raise DataError(f"There are {len(roles.targets)} targets, but training had {target_count}.")
    truth = roles.truth(classes)
    for target, values in zip(roles.targets, truth.columns, strict=True):
        loss.check(target, values)
    return truth
