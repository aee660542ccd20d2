"""The rounds of gradient boosting."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._model import binned
from boostcore._model.model import Model
from boostcore._model.trees import Trees, join_trees
from boostcore._train import schedule
from boostcore._train.checkpoint import Checkpoint
from boostcore._train.columns import Columns
from boostcore._train.defaults import node_share, resolve
from boostcore._train.history import Round
from boostcore._train.inputs import Inputs
from boostcore._train.learner import make_learner
from boostcore._train.rounds import Fit, RunRound
from boostcore._train.sampling import make_sampler
from boostcore.errors import ParameterError

# In gradient units. Beyond it, gradients may have left the range of float32.
LARGEST_STEP = 1e30


class Boosting(Fit):
    estimator = "Booster"

    def __init__(self, given: dict[str, Any], inputs: Inputs) -> None:
        train, valid, earlier = inputs.train, inputs.valid, inputs.earlier
        super().__init__(resolve(given, train, valid is not None, earlier), inputs)
        params, task = self._params, self._task
        if params["max_delta_step"] == "auto":
            params["max_delta_step"] = task.loss.largest_step
        self._starting_scores = (
            earlier.starting_scores if earlier else task.loss.starting_scores(task.training)
        )
        self._columns = Columns(params, train, task, self._starting_scores)
        if params["colsample_bynode"] == "auto":
            params["colsample_bynode"] = node_share(len(self._columns.tables))
        self._earlier_rounds = earlier.rounds if earlier else 0
        self._first_state = earlier.progress.get("sampler") if earlier else None
        self._resumed: list[Trees] = []
        self._checkpoint = (
            Checkpoint(params, train, valid, earlier) if params["checkpoint"] else None
        )
        self._units = [1.0]

    @contextlib.contextmanager
    def _running(self, pool: _core.Pool) -> Iterator[RunRound]:
        run_round, resumed_rounds = self._prepare(pool), len(self._history)
        try:
            yield lambda index: run_round(self._earlier_rounds + index)
        finally:
            if self._checkpoint and len(self._history) > resumed_rounds:
                self._checkpoint.write(self._all_rounds, only_if_due=False)

    def refitted(self, probe: Model) -> Model:
        rounds = probe.rounds - self._earlier_rounds
        if not (self._params["refit"] and rounds) or self._task.held_out is None:
            return probe
        unwatched = dict.fromkeys(
            ["early_stopping_rounds", "validation_fraction", "time_limit", "checkpoint"]
        )
        again = Boosting(
            self._params | unwatched | {"n_estimators": rounds, "refit": False}, self._inputs
        )
        again.run([], 0)
        return replace(again._model_of(rounds), history=probe.history, best_score=probe.best_score)

    def _after_round(self) -> None:
        if self._checkpoint:
            self._checkpoint.write(self._all_rounds, only_if_due=True)

    def _prepare(self, pool: _core.Pool) -> RunRound:
        params, task, validation, inputs = self._params, self._task, self._validation, self._inputs
        columns, matrix = self._columns, self._columns.matrix(inputs.train, is_training=True)
        learned = columns.as_learned(inputs.earlier.trees, matrix) if inputs.earlier else {}
        scores, valid_scores = inputs.first_scores(self._starting_scores, learned, pool)
        watched = scores if valid_scores is None else valid_scores
        if validation and inputs.earlier:
            self._history.before = validation.score(watched, pool)
        if self._checkpoint and (saved := self._checkpoint.read()):
            self._resume(saved)
            (trees,) = self._resumed
            binned.add_scores(trees, inputs.train, columns.as_learned(trees, matrix), scores, pool)
            if inputs.valid:
                binned.add_scores(trees, inputs.valid, {}, watched, pool)
        fill = task.loss.derivatives(task.truth, task.training, task.training_rows)
        gradients, hessians = np.zeros((2, *scores.shape), np.float32)
        learner = make_learner(
            inputs.train, matrix, params, columns, len(scores), task.held_out, pool
        )
        for output, (targets, quantile, delta) in enumerate(task.loss.refits(task.truth)):
            learner.refit(output, targets, task.truth.weights, quantile, delta)
        valid = inputs.valid and columns.matrix(inputs.valid, is_training=False)
        sampler = make_sampler(params, task, scores, self._sampler_state(len(self._history)), pool)

        def run_round(index: int) -> Round:
            self._units = fill(scores, gradients, hessians, pool)
            rate, seed = schedule.learning_rate(params, index), _core.derive_seed(self._seed, index)
            trees = learner.boost(
                gradients, hessians, self._units, scores, rate, sampler.setting(), seed
            )
            state = sampler.observe(trees)
            if valid:
                learner.add_last_round(valid, watched)
            return Round(trees, validation.score(watched, pool) if validation else {}, state)

        return run_round

    def _resume(self, saved: Model) -> None:
        rounds, outputs = saved.rounds - self._earlier_rounds, len(saved.starting_scores)
        if rounds > self._params["n_estimators"]:
            raise ParameterError(
                f"The checkpoint has {rounds} rounds, which is more than n_estimators."
            )
        self._resumed = [
            join_trees(saved.trees.between(self._earlier_rounds * outputs, len(saved.trees)))
        ]
        for index, state in enumerate(saved.progress["samplers"]):
            values = {name: curve[index] for name, curve in saved.history.items()}
            self._history.rounds.append(Round([], values, state))

    def _sampler_state(self, rounds: int) -> dict[str, Any] | None:
        return self._history.rounds[rounds - 1].sampler if rounds else self._first_state

    def _all_rounds(self) -> Model:
        model = self._model_of(len(self._history))
        states = [one.sampler for one in self._history.rounds]
        return replace(model, progress=model.progress | {"samplers": states})

    def _model_of(self, rounds: int) -> Model:
        earlier = self._inputs.earlier
        grown = [tree[:2] for one in self._history.rounds[:rounds] for tree in one.trees]
        added = self._columns.trees(grown)
        is_refitted = self._task.loss.refits(self._task.truth)  # then steps have the target's unit
        largest = np.inf if is_refitted else LARGEST_STEP * max(self._units)
        if not (np.abs(added.nodes["value"]) < largest).all():
            raise ParameterError(
                "Training diverged. Lower learning_rate, or limit the steps with max_delta_step."
            )
        outputs, total = len(self._starting_scores), self._earlier_rounds + rounds
        resumed = [trees.between(0, rounds * outputs) for trees in self._resumed]
        described = self._described(rounds)
        if callable(rate := self._params["learning_rate"]):
            rates = [schedule.base_rate(rate, index) for index in range(total)]
            described["params"]["learning_rate"] = rates
        return Model(
            **described,
            starting_scores=self._starting_scores,
            trees=join_trees(*([earlier.trees] if earlier else []), *resumed, added),
            progress={"sampler": self._sampler_state(rounds)},
        )
