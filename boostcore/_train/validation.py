"""Scores the validation rows after each round, and decides when to stop."""

import numpy as np

from boostcore import _core
from boostcore._data.dataset import Dataset
from boostcore._loss.metrics import Metric, score
from boostcore._train.inputs import errors_in_valid
from boostcore._train.task import Task
from boostcore._types import Floats


class Validation:
    """On `valid` if there is one, and else on the task's held-out rows."""

    def __init__(
        self,
        task: Task,
        train: Dataset,
        valid: Dataset | None,
        metrics: list[Metric],
        starting_scores: Floats,
    ) -> None:
        self._loss, self._metrics, self._valid = task.loss, metrics, valid
        self.history: dict[str, list[float]] = {metric.name: [] for metric in metrics}
        self.best_rounds = 0
        if valid is not None:
            with errors_in_valid():
                self._targets = valid._roles.target.encoded(task.classes)
            self._weights = valid._roles.weights
            self._scores = np.repeat(starting_scores[:, None], len(valid), axis=1)
            return
        assert task.held_out is not None
        self._rows = np.flatnonzero(task.held_out)
        self._targets = task.targets[self._rows]
        self._weights = None if train._roles.weights is None else train._roles.weights[self._rows]

    def score_round(
        self, learner: _core.Learner, training_scores: Floats, pool: _core.Pool
    ) -> dict[str, float]:
        if self._valid is None:
            self._scores = training_scores.take(self._rows, axis=1)
        else:
            learner.add_last_round(self._valid._matrix, self._scores)
        values = score(
            self._metrics, self._targets, self._loss.link(self._scores, pool), self._weights
        )
        for name, value in values.items():
            self.history[name].append(value)
        first = self._metrics[0]
        curve, sign = self.history[first.name], -1 if first.higher_is_better else 1
        if not self.best_rounds or sign * curve[-1] < sign * curve[self.best_rounds - 1]:
            self.best_rounds = len(curve)
        return values

    def score_after(self, rounds: int) -> float:
        return self.history[self._metrics[0].name][rounds - 1]
