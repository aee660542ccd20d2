"""What a fit is to learn: the target as the loss reads it, and the rows' weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boostcore._data.roles import Roles, scale_to_mean_one
from boostcore._data.target import Target
from boostcore._data.truth import Truth
from boostcore._loss.base import Derivatives, Loss
from boostcore._loss.classification import class_shares
from boostcore._loss.custom import Custom
from boostcore._loss.losses import CLASS_OBJECTIVES, make_loss
from boostcore._train.holdout import hold_out
from boostcore._types import Array, Floats, Mask
from boostcore._wording import some
from boostcore.errors import DataError, ParameterError


@dataclass(frozen=True)
class Task:
    loss: Loss
    classes: Array | None
    truth: Truth  # of all rows, with class weights included
    held_out: Mask | None
    training_rows: Array | None  # None for all
    training: Truth

    def derivatives(self, first_scores: Floats | None = None) -> Derivatives:
        return self.loss.derivatives(self.truth, self.training, self.training_rows, first_scores)


def find_classes(target: Target, objective: Any) -> Array | None:
    if objective not in CLASS_OBJECTIVES:
        return None
    if objective == "binary" and target.is_probabilities():
        return np.array([0, 1])
    if objective == "binary" and len(found := target.distinct()) > 2:
        raise DataError(
            f"{target.subject} has {len(found):,} distinct values ({some(found.tolist())}), "
            "but objective='binary' needs two classes, or probabilities from 0 to 1."
        )
    return target.classes()


def with_class_weights(truth: Truth, class_weight: Any, classes: Array | None) -> Truth:
    if classes is None or class_weight is None:
        return truth
    numbers = truth.targets.astype(np.uint16)
    if truth.team.any(numbers != truth.targets):
        raise ParameterError("class_weight needs classes, but the target holds probabilities.")
    labels = classes.tolist()
    if class_weight == "balanced":
        factors = 1 / class_shares(truth, len(classes))
    elif unknown := [label for label in class_weight if label not in labels]:
        raise ParameterError(
            f"class_weight names {some(unknown)}, but the classes are {some(labels)}."
        )
    else:
        factors = np.array([class_weight.get(label, 1.0) for label in labels])
    weights = factors[numbers] if truth.weights is None else factors[numbers] * truth.weights
    return replace(truth, weights=scale_to_mean_one(weights, truth.team))


def _usual_huber_delta(training: Truth) -> float:
    """Twice the median deviation, which is 1.35 standard deviations of a normal target."""
    deviations: list[Floats] = []
    for column in map(training.less_offsets, training.columns):
        deviations.append(np.abs(column - training.team.location(column, training.weights, 0.5)))
    median = max(training.team.location(own, training.weights, 0.5) for own in deviations)
    return 2 * (median or max(training.mean(own) for own in deviations)) or 1.0


def make_task(
    roles: Roles, params: dict[str, Any], estimator: str, holdout_seed: int, classes: Array | None
) -> Task:
    """`classes` is None to find them from the rows. Settles `huber_delta` in `params`."""
    is_inherited = classes is not None
    classes = classes if is_inherited else find_classes(roles.target, params["objective"])
    truth, held_out, rows = roles.truth(classes), None, None
    truth = with_class_weights(truth, params["class_weight"], classes)
    training = truth
    if params.get("validation_fraction"):
        has_strata = classes is not None and not roles.target.is_probabilities()
        strata = truth.targets.astype(np.uint16) if has_strata else None
        held_out = hold_out(roles, strata, params["validation_fraction"], holdout_seed)
        rows = np.flatnonzero(~held_out)
        training = truth.take(rows)
        if classes is not None and strata is not None and not is_inherited:
            absent = classes[truth.team.counts(strata[rows], len(classes)) == 0]
            if len(absent):
                raise DataError(
                    f"The class {some(absent.tolist())} occurs only in the latest rows, which are "
                    "held out for early stopping. Pass valid=, or a number for n_estimators."
                )
    if params["objective"] == "huber" and params["huber_delta"] is None:
        params["huber_delta"] = _usual_huber_delta(training)
    loss = make_loss(params, 0 if classes is None else len(classes), len(roles.targets), estimator)
    if isinstance(loss, Custom):
        loss.origin = roles.target.origin
    for target, values in zip(roles.targets, truth.columns, strict=True):
        loss.check(target, values)
    if roles.offsets is not None:
        roles.target.origin.refuse(
            "The offset",
            np.abs(roles.offsets) > loss.largest_offset,
            f"beyond ±{loss.largest_offset:g}",
            "It is added to the raw score, so for an exposure or for odds pass the logarithm.",
        )
    return Task(loss, classes, truth, held_out, rows, training)
