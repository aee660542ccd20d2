"""What every method settles from its rows before the first round."""

from typing import Any, NamedTuple

from boostcore import _core
from boostcore._loss.losses import objective_name
from boostcore._loss.scoring import make_metrics
from boostcore._train.diagnosis import why_no_split
from boostcore._train.inputs import Inputs
from boostcore._train.task import make_task
from boostcore._train.validation import Validation

HOLDOUT_STREAM, ROUND_STREAM = 0, 1


class Outline(NamedTuple):
    """All that the loop over rounds needs to know. It holds no rows."""

    params: dict[str, Any]
    metric_signs: dict[str, int]
    model_fields: dict[str, Any]
    why_no_split: str  # should it come to that


class Setup:
    """Settles `metric` and `huber_delta` in `params`."""

    def __init__(self, params: dict[str, Any], inputs: Inputs, estimator: str) -> None:
        roles = inputs.train._roles
        self.seed = _core.derive_seed(params["random_state"], ROUND_STREAM)
        holdout_seed = _core.derive_seed(params["random_state"], HOLDOUT_STREAM)
        self.task = task = make_task(roles, params, estimator, holdout_seed, inputs.classes)
        self.validation = None
        if inputs.valid is not None or task.held_out is not None:
            self.validation = Validation(task, inputs.train, inputs.valid, params["metric"])
        elif params["metric"]:
            make_metrics(params["metric"], task.loss, task.truth)  # refuses one that cannot be used
        params["metric"] = params["metric"] or task.loss.default_metric
        self.outline = Outline(
            params,
            {own.name: own.sign for own in (self.validation.metrics if self.validation else [])},
            {
                "estimator": estimator,
                "schema": inputs.schema,
                "objective": objective_name(params["objective"]),
                "classes": task.classes,
                "role_names": roles.names,
                "target_count": len(roles.targets),
                "has_offset": roles.offsets is not None,
            },
            why_no_split(task, inputs.train, params),
        )
