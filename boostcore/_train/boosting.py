"""The loop over rounds of gradient boosting."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.bins import is_levels
from boostcore._data.dataset import Dataset
from boostcore._loss.metrics import as_list, log_loss, make_metrics, mse
from boostcore._model.model import Model
from boostcore._progress import progress_bar
from boostcore._train.defaults import MOST_AUTO_ROUNDS, resolve
from boostcore._train.learner import GrownTree, collect_trees, make_learner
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

    def __init__(self, given: dict[str, Any], train: Dataset, valid: Dataset | None) -> None:
        self._train = train
        params = resolve(given, train._roles, train._binning.max_bin, valid is not None)
        seed = params["random_state"]
        task = make_task(train._roles, params, _core.derive_seed(seed, HOLDOUT_STREAM))
        params["metric"] = params["metric"] or task.loss.default_metric
        metrics = make_metrics(
            as_list(params["metric"]), 0 if task.classes is None else len(task.classes)
        )
        self._params, self._task = params, task
        self._seed = _core.derive_seed(seed, ROUND_STREAM)

        targets = task.training_part(task.targets)
        weights = None if task.weights is None else task.training_part(task.weights)
        self._starting_scores = task.loss.starting_scores(targets, weights)
        self._gradient_unit = task.loss.gradient_unit(targets)
        self._validation = None
        if valid is not None or task.held_out is not None:
            self._validation = Validation(task, train, valid, metrics, self._starting_scores)
        self._rounds: list[list[GrownTree]] = []

    @property
    def has_rounds(self) -> bool:
        return bool(self._rounds)

    def run(self, callbacks: Sequence[Callback]) -> None:
        params, task, validation = self._params, self._task, self._validation
        pool = _core.Pool(_core.thread_count(params["n_jobs"]))
        learner = make_learner(
            self._train, params, task.loss.outputs, self._gradient_unit, task.held_out, pool
        )
        scores = np.repeat(self._starting_scores[:, None], len(self._train), axis=1)
        derivatives = _core.Derivatives(
            task.loss.kernel, scores, task.targets, task.weights, self._gradient_unit
        )
        probed = _core.spread_rows(0, 8192, len(self._train))
        if task.held_out is not None:
            probed = probed[~task.held_out[probed]]

        def current_loss() -> float:
            f = mse if task.classes is None else log_loss
            return f(
                task.targets[probed],
                task.loss.link(scores.take(probed, axis=1), pool),
                None if task.weights is None else task.weights[probed],
            )

        sampler = make_sampler(params, len(self._train), current_loss)
        patience, most_rounds = params["early_stopping_rounds"], params["n_estimators"]
        total = None if patience and most_rounds == MOST_AUTO_ROUNDS else most_rounds

        with progress_bar(params["verbose"], "Training", total, " rounds") as bar:
            for index in range(most_rounds):
                derivatives.update(pool)
                trees = learner.boost(
                    derivatives.gradients,
                    derivatives.hessians,
                    scores,
                    params["learning_rate"],
                    sampler.setting(),
                    _core.derive_seed(self._seed, index),
                )
                sampler.observe(trees)
                values = validation.score_round(learner, scores, pool) if validation else {}
                self._rounds.append(trees)
                bar.update(note=", ".join(f"{name} {value:.5g}" for name, value in values.items()))
                # A list, so that every callback sees every round.
                if any([callback(index, dict(values)) for callback in callbacks]):
                    break
                if validation and patience and index + 1 - validation.best_rounds >= patience:
                    break

    def model(self) -> Model:
        validation, binning = self._validation, self._train._binning
        rounds = len(self._rounds)
        if validation and self._params["early_stopping_rounds"]:
            rounds = min(rounds, validation.best_rounds)
        trees = collect_trees(
            [tree for grown in self._rounds[:rounds] for tree in grown], binning.bins
        )
        if not (np.abs(trees.nodes["value"]) < LARGEST_STEP * self._gradient_unit).all():
            raise ParameterError(
                "Training diverged. Lower learning_rate, or limit the steps with max_delta_step."
            )
        if not len(trees.splits):
            warnings.warn(f"The model is a constant: {self._why_no_split()}.", stacklevel=4)
        used = np.unique(trees.nodes["feature"][trees.splits]).tolist()
        return Model(
            schema=binning.schema,
            levels={
                feature: binning.bins[feature]
                for feature in used
                if is_levels(binning.bins[feature])
            },
            objective=self._params["objective"],
            classes=self._task.classes,
            starting_scores=self._starting_scores,
            trees=trees,
            role_names=self._train._roles.names,
            params=self._params | {"n_estimators": rounds},
            history=validation.history if validation else {},
            best_score=validation.score_after(rounds) if validation else None,
        )

    def _why_no_split(self) -> str:
        targets, fewest = (
            self._task.training_part(self._task.targets),
            self._params["min_child_samples"],
        )
        if targets.min() == targets.max():
            return "the target has the same value in every training row"
        if len(targets) < 2 * fewest:
            return f"{len(targets)} rows cannot make two leaves of min_child_samples={fewest}"
        if not any(len(bins) > is_levels(bins) for bins in self._train._binning.bins):
            return "every feature is constant, or has only rare levels"
        return (
            f"no split has min_child_samples={fewest} rows on each side and gains enough "
            "(see min_split_gain, min_child_weight, reg_alpha and reg_lambda)"
        )
