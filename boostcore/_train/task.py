"""What a fit is to learn: the target as the loss reads it, and the rows' weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcore._data.roles import Roles, scale_to_mean_one
from boostcore._data.target import Target
from boostcore._loss.losses import CLASS_OBJECTIVES, Loss, class_shares, make_loss
from boostcore._train.holdout import hold_out
from boostcore._types import Array, Floats, Mask
from boostcore._wording import some
from boostcore.errors import DataError, ParameterError


@dataclass(frozen=True)
class Task:
    loss: Loss
    classes: Array | None
    targets: Floats
    weights: Floats | None  # class weights included
    held_out: Mask | None

    def training_part(self, values: Floats) -> Floats:
        return values if self.held_out is None else values[~self.held_out]


def _classes(target: Target, objective: str) -> Array | None:
    if objective not in CLASS_OBJECTIVES:
        return None
    if objective == "binary" and len(found := target.distinct()) > 2:
        raise DataError(
            f"{target.subject} has {len(found):,} distinct values ({some(found.tolist())}), "
            "but objective='binary' needs two."
        )
    return target.classes()


def _class_factors(
    class_weight: Any, classes: Array, targets: Floats, weights: Floats | None
) -> Floats:
    if class_weight == "balanced":
        return 1 / class_shares(targets, weights, len(classes))
    labels = classes.tolist()
    if unknown := [label for label in class_weight if label not in labels]:
        raise ParameterError(
            f"class_weight names {some(unknown)}, but the classes are {some(labels)}."
        )
    return np.array([class_weight.get(label, 1.0) for label in labels])


def make_task(roles: Roles, params: dict[str, Any], holdout_seed: int) -> Task:
    classes = _classes(roles.target, params["objective"])
    targets, weights, held_out = roles.target.encoded(classes), roles.weights, None
    strata = None if classes is None else targets.astype(np.uint16)
    if classes is not None and params["class_weight"] is not None:
        factors = _class_factors(params["class_weight"], classes, targets, weights)[strata]
        weights = scale_to_mean_one(factors if weights is None else factors * weights)
    if params["validation_fraction"]:
        held_out = hold_out(roles, strata, params["validation_fraction"], holdout_seed)
    if held_out is not None and classes is not None and strata is not None:
        absent = classes[np.bincount(strata[~held_out], minlength=len(classes)) == 0]
        if len(absent):
            raise DataError(
                f"The class {some(absent.tolist())} occurs only in the latest rows, which are held "
                "out for early stopping. Pass valid=, or a number for n_estimators."
            )
    loss = make_loss(params["objective"], 0 if classes is None else len(classes))
    return Task(loss, classes, targets, weights, held_out)
