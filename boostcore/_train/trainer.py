"""The side of boosting that touches rows. On a cluster, every worker runs one."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from boostcore import _core
from boostcore._model import binned
from boostcore._model.trees import Trees
from boostcore._train import schedule
from boostcore._train.columns import Columns, Legend
from boostcore._train.defaults import node_share, resolve
from boostcore._train.digest import data_digest
from boostcore._train.history import Round
from boostcore._train.inputs import Inputs
from boostcore._train.learner import make_learner
from boostcore._train.sampling import State, make_sampler
from boostcore._train.setup import Outline, Setup
from boostcore._types import Floats

# In gradient units. Beyond it, gradients may have left the range of float32.
LARGEST_STEP = 1e30


class Plan(NamedTuple):
    outline: Outline
    starting_scores: Floats
    legend: Legend
    has_hold_out: bool


class Trainer(Protocol):
    plan: Plan

    def digest(self) -> str: ...

    def start(self, resumed: Trees | None, sampler: State) -> dict[str, float] | None:
        """Goes on after these trees of its own. Gives the earlier model's metrics, if any."""

    def run_round(self, index: int) -> Round:
        """`index` counts the earlier model's rounds too."""

    def finish(self) -> None:
        """Frees what `start` took."""


class RowTrainer:
    def __init__(self, inputs: Inputs, given: dict[str, Any]) -> None:
        train, earlier = inputs.train, inputs.earlier
        params = resolve(given, train, inputs.valid is not None, earlier)
        setup = Setup(params, inputs, "Booster")
        task = setup.task
        if params["max_delta_step"] == "auto":
            params["max_delta_step"] = task.loss.largest_step
        first = earlier.starting_scores if earlier else task.loss.starting_scores(task.training)
        self._columns = Columns(params, train, task, first)
        if params["colsample_bynode"] == "auto":
            params["colsample_bynode"] = node_share(len(self._columns.tables))
        self._inputs, self._setup = inputs, setup
        self.plan = Plan(setup.outline, first, self._columns.legend, task.held_out is not None)

    def digest(self) -> str:
        return data_digest(self._inputs)

    def start(self, resumed: Trees | None, sampler: State) -> dict[str, float] | None:
        inputs, columns, params = self._inputs, self._columns, self.plan.outline.params
        task, validation, seed = self._setup.task, self._setup.validation, self._setup.seed
        pool = _core.pool_for(params["n_jobs"])
        matrix = columns.matrix(inputs.train, is_training=True)
        learned = columns.as_learned(inputs.earlier.trees, matrix) if inputs.earlier else {}
        scores, valid_scores = inputs.first_scores(self.plan.starting_scores, learned, pool)
        watched = scores if valid_scores is None else valid_scores
        before = validation.score(watched, pool) if validation and inputs.earlier else None
        may_be_far = inputs.earlier or task.truth.offsets is not None
        fill = task.derivatives(scores if may_be_far else None)
        if resumed is not None:
            learned = columns.as_learned(resumed, matrix)
            binned.add_scores(resumed, inputs.train, learned, scores, pool)
            if inputs.valid is not None:
                binned.add_scores(resumed, inputs.valid, {}, watched, pool)
        gradients, hessians = np.zeros((2, *scores.shape), np.float32)
        learner = make_learner(
            inputs.train, matrix, params, columns, len(scores), task.held_out, pool
        )
        refits = task.loss.refits(task.truth)
        for output, (targets, quantile, delta) in enumerate(refits):
            learner.refit(output, targets, task.truth.weights, quantile, delta)
        valid = None if inputs.valid is None else columns.matrix(inputs.valid, is_training=False)
        drawer = make_sampler(params, task, scores, sampler, pool)

        def run_round(index: int) -> Round:
            units = fill(scores, gradients, hessians, pool)
            rate, own_seed = schedule.learning_rate(params, index), _core.derive_seed(seed, index)
            trees = learner.boost(
                gradients, hessians, units, scores, rate, drawer.setting(), own_seed
            )
            state = drawer.observe(trees)
            if valid is not None:
                learner.add_last_round(valid, watched)
            values = validation.score(watched, pool) if validation else {}
            # Refitted steps have the target's unit.
            return Round(trees, values, state, np.inf if refits else LARGEST_STEP * max(units))

        self._run_round = run_round
        return before

    def run_round(self, index: int) -> Round:
        return self._run_round(index)

    def finish(self) -> None:
        del self._run_round
