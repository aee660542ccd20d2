"""The loop over rounds of gradient boosting."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._loss.losses import objective_name
from boostcore._loss.scoring import make_metrics
from boostcore._model import binned
from boostcore._model.model import Model
from boostcore._model.trees import Trees, join_trees
from boostcore._progress import progress_bar
from boostcore._train import schedule
from boostcore._train.checkpoint import Checkpoint
from boostcore._train.constraints import Constraints
from boostcore._train.defaults import MOST_AUTO_ROUNDS, resolve
from boostcore._train.diagnosis import why_no_split
from boostcore._train.history import History, Round
from boostcore._train.inputs import Inputs
from boostcore._train.learner import collect_trees, make_learner
from boostcore._train.sampling import make_sampler
from boostcore._train.task import make_task
from boostcore._train.validation import Validation
from boostcore.errors import ParameterError

Callback = Callable[[int, dict[str, float]], object]

HOLDOUT_STREAM, ROUND_STREAM = 0, 1
# In gradient units. Beyond it, gradients may have left the range of float32.
LARGEST_STEP = 1e30


class Boosting:
    """One fit. `model` gives the rounds so far, however `run` ended."""

    def __init__(self, given: dict[str, Any], inputs: Inputs) -> None:
        train, valid, earlier = inputs.train, inputs.valid, inputs.earlier
        params = resolve(given, train, valid is not None, earlier)
        self._inputs, self._params = inputs, params
        self._seed = _core.derive_seed(params["random_state"], ROUND_STREAM)
        holdout_seed = _core.derive_seed(params["random_state"], HOLDOUT_STREAM)
        task = self._task = make_task(train._roles, params, holdout_seed, inputs.classes)
        params["metric"] = params["metric"] or task.loss.default_metric
        if params["max_delta_step"] == "auto":
            params["max_delta_step"] = task.loss.largest_step
        self._constraints = Constraints(params, train)
        self._validation = None
        if valid is not None or task.held_out is not None:
            self._validation = Validation(task, train, valid, params["metric"])
        elif given["metric"]:
            make_metrics(given["metric"], task.loss, task.truth)  # refuses one that cannot be used
        self._history = History(self._validation.metrics if self._validation else [])
        self._starting_scores = (
            earlier.starting_scores if earlier else task.loss.starting_scores(task.training)
        )
        self._earlier_rounds = earlier.rounds if earlier else 0
        self._first_state = earlier.progress.get("sampler") if earlier else None
        self._resumed: list[Trees] = []
        self._checkpoint = (
            Checkpoint(params, train, valid, earlier) if params["checkpoint"] else None
        )
        self._units = [1.0]

    @property
    def has_rounds(self) -> bool:
        return bool(self._history)

    def run(self, callbacks: Sequence[Callback], started: float) -> None:
        """`started` is when the fit began, by the monotonic clock."""
        params, history, checkpoint = self._params, self._history, self._checkpoint
        run_round = self._prepare(_core.Pool(_core.thread_count(params["n_jobs"])))
        patience, most_rounds = params["early_stopping_rounds"], params["n_estimators"]
        total = None if patience and most_rounds == MOST_AUTO_ROUNDS else most_rounds - len(history)
        resumed_rounds = len(history)
        try:
            with progress_bar(params["verbose"], "Training", total, " rounds") as bar:
                for index in range(resumed_rounds, most_rounds):
                    if patience and index - history.best_rounds() >= patience:
                        break
                    history.rounds.append(run_round(self._earlier_rounds + index))
                    values = history.rounds[-1].values
                    bar.update(
                        note=", ".join(f"{name} {value:.5g}" for name, value in values.items())
                    )
                    if checkpoint:
                        checkpoint.write(self._all_rounds, only_if_due=True)
                    # A list, so that every callback sees every round.
                    if any([callback(index, dict(values)) for callback in callbacks]):
                        break
                    if params["time_limit"] and time.monotonic() - started >= params["time_limit"]:
                        break
        finally:
            if checkpoint and len(history) > resumed_rounds:
                checkpoint.write(self._all_rounds, only_if_due=False)

    def _prepare(self, pool: _core.Pool) -> Callable[[int], Round]:
        """Gives the function that runs a round."""
        params, task, validation, inputs = self._params, self._task, self._validation, self._inputs
        scores, valid_scores = inputs.first_scores(self._starting_scores, pool)
        watched = scores if valid_scores is None else valid_scores
        if validation and inputs.earlier:
            self._history.before = validation.score(watched, pool)
        if self._checkpoint and (saved := self._checkpoint.read()):
            self._resume(saved)
            for dataset, own in ((inputs.train, scores), (inputs.valid, valid_scores)):
                if dataset is not None and own is not None:
                    binned.add_scores(self._resumed[0], dataset, own, pool)
        fill = task.loss.derivatives(task.truth, task.training, task.training_rows)
        gradients, hessians = np.zeros((2, *scores.shape), np.float32)
        learner = make_learner(
            inputs.train, params, self._constraints, len(scores), task.held_out, pool
        )
        for output, (targets, quantile, delta) in enumerate(task.loss.refits(task.truth)):
            learner.refit(output, targets, task.truth.weights, quantile, delta)
        valid = inputs.valid and self._constraints.ranked(
            inputs.valid._matrix, inputs.valid._binning, pool
        )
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
        self._resumed = [saved.trees.between(self._earlier_rounds * outputs, len(saved.trees))]
        for index, state in enumerate(saved.progress["samplers"]):
            values = {name: curve[index] for name, curve in saved.history.items()}
            self._history.rounds.append(Round([], values, state))

    def _sampler_state(self, rounds: int) -> dict[str, Any] | None:
        return self._history.rounds[rounds - 1].sampler if rounds else self._first_state

    def _all_rounds(self) -> Model:
        model = self._model_of(len(self._history))
        states = [one.sampler for one in self._history.rounds]
        return replace(model, progress=model.progress | {"samplers": states})

    def model(self) -> Model:
        stops_early = self._params["early_stopping_rounds"]
        model = self._model_of(self._history.best_rounds() if stops_early else len(self._history))
        if not len(model.trees.splits):
            reason = why_no_split(self._task, self._inputs.train, self._params)
            warnings.warn(f"The model is a constant: {reason}.", stacklevel=4)
        return model

    def _model_of(self, rounds: int) -> Model:
        train, earlier, history = self._inputs.train, self._inputs.earlier, self._history
        grown = [tree for one in history.rounds[:rounds] for tree in one.trees]
        added = collect_trees(grown, train._binning.bins, self._constraints.level_orders)
        is_refitted = self._task.loss.refits(self._task.truth)  # then steps have the target's unit
        largest = np.inf if is_refitted else LARGEST_STEP * max(self._units)
        if not (np.abs(added.nodes["value"]) < largest).all():
            raise ParameterError(
                "Training diverged. Lower learning_rate, or limit the steps with max_delta_step."
            )
        outputs, total = len(self._starting_scores), self._earlier_rounds + rounds
        resumed = [trees.between(0, rounds * outputs) for trees in self._resumed]
        params = self._params | {"n_estimators": max(rounds, 1)}
        if callable(rate := params["learning_rate"]):
            params["learning_rate"] = [schedule.base_rate(rate, index) for index in range(total)]
        return Model(
            schema=self._inputs.schema,
            objective=objective_name(params["objective"]),
            classes=self._task.classes,
            starting_scores=self._starting_scores,
            trees=join_trees(*([earlier.trees] if earlier else []), *resumed, added),
            role_names=train._roles.names,
            target_count=len(train._roles.targets),
            has_offset=train._roles.offsets is not None,
            params=params,
            history=history.curves(),
            best_score=history.value_after(rounds),
            progress={"sampler": self._sampler_state(rounds)},
        )
