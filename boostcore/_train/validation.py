"""Scores the validation rows after each round."""

from dataclasses import replace

import numpy as np

from boostcore import _core
from boostcore._data.dataset import Dataset
from boostcore._loss.base import Loss
from boostcore._loss.losses import checked_truth, require_target_order
from boostcore._loss.scoring import make_metrics, score
from boostcore._train.inputs import errors_in_valid
from boostcore._train.task import Task
from boostcore._types import Floats
from boostcore.errors import ParameterError


class Validation:
    """On `valid` if there is one, and else on the task's held-out rows."""

    def __init__(self, task: Task, train: Dataset, valid: Dataset | None, choice: object) -> None:
        self._loss: Loss = task.loss
        self._rows = None
        if valid is not None:
            with errors_in_valid():
                require_target_order(valid._roles, train._roles.names)
                self.metrics = make_metrics(
                    choice,
                    task.loss,
                    checked_truth(valid._roles, task.loss, task.classes, len(train._roles.targets)),
                )
        else:
            assert task.held_out is not None
            self._rows = np.flatnonzero(task.held_out)
            truth = replace(task.truth, weights=train._roles.weights)
            self.metrics = make_metrics(choice, task.loss, truth.take(self._rows))
        if not self.metrics:
            raise ParameterError(
                "An objective of your own has no metric to validate with. "
                "Pass metric=, or a number for n_estimators and no valid=."
            )

    def score(self, scores: Floats, pool: _core.Pool) -> dict[str, float]:
        """`scores` are those of `valid`, or else of all training rows."""
        return self.score_own(scores if self._rows is None else scores.take(self._rows, 1), pool)

    def score_own(self, scores: Floats, pool: _core.Pool) -> dict[str, float]:
        """`scores` are those of the validation rows alone."""
        return score(self.metrics, self._loss.link(scores, pool))
