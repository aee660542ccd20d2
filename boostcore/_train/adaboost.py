"""AdaBoost: SAMME for classes, which with two is the original, and AdaBoost.R2 for quantities."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from boostcore import _core
from boostcore._model.combination import weighted_median
from boostcore._model.model import Model
from boostcore._model.trees import Trees, join_trees
from boostcore._train.defaults import resolve_direct, resolve_stopping
from boostcore._train.direct import DirectGrowth, DirectTree
from boostcore._train.history import Round
from boostcore._train.inputs import Inputs
from boostcore._train.rounds import Fit, RunRound
from boostcore._types import Array, Floats
from boostcore.errors import ParameterError

# A learner with no error is weighed as if it had this much, on top of all before it.
SMALLEST_ERROR = 1e-10
# An error this near to chance is chance, rounded.
ROUNDING = 1e-12
# Lighter rows would make sums of squares subnormal, which is slow.
LIGHTEST = 1e-100


def _log(value: float) -> float:
    return float(_core.logarithms(np.array([value]))[0])


def leaf_answers(tree: Trees, class_count: int) -> Array:
    """One tree's class or value, by leaf number."""
    if class_count <= 2:
        values = tree.leaf_values()
        return (values > 0).astype(np.uint16) if class_count else values
    classes = np.empty(len(tree.classes), np.uint16)
    classes[tree.nodes["left"][tree.nodes["table"] < 0]] = tree.classes
    return classes


class RowWeights:
    """The rows' weights, which add up to their number, and how each learner changes them."""

    def __init__(
        self, targets: Floats, weights: Floats, class_count: int, loss: str | None
    ) -> None:
        self._targets = targets.astype(np.uint16) if class_count else targets
        self._class_count, self._loss = class_count, loss
        self._counted = None if weights.all() else weights > 0
        self.values = weights * (len(weights) / _core.exact_sum(weights))

    def losses(self, answers: Array, leaves: Array) -> Floats:
        """From a tree's `leaf_answers`, and each row's leaf."""
        if self._class_count:
            return _core.wrong_answers(leaves, answers, self._targets)
        errors = np.abs(answers.take(leaves) - self._targets)
        errors *= 1 if self._counted is None else self._counted
        errors /= errors.max() or 1
        if self._loss == "exponential":
            return 1 - _core.exponentials(-errors)
        return errors * errors if self._loss == "square" else errors

    def error(self, losses: Floats) -> float:
        return _core.exact_sum(losses, self.values) / len(losses)

    def alpha(self, error: float) -> float:
        """0 for a learner that is no better than chance."""
        rivals = max(self._class_count - 1, 1)
        if error >= rivals / (rivals + 1) - ROUNDING:
            return 0.0
        log_odds = _log((1 - error) / (error or SMALLEST_ERROR) * rivals)
        return log_odds / 2 if self._class_count else log_odds

    def update(self, losses: Floats, alpha: float, error: float) -> None:
        """`error` is that of these losses under the present weights."""
        if self._class_count:
            kept = float(_core.exponentials(np.array([-min(2 * alpha, 200.0)]))[0])
            total = error + kept * (1 - error)
            _core.scale_weights(self.values, losses, (1 - kept) / total, kept / total)
        else:
            self.values *= _core.exponentials(np.maximum(alpha * (losses - losses.max()), -200))
            self.values *= len(losses) / _core.exact_sum(self.values)
        if self._counted is not None or self.values.min() < LIGHTEST:
            floor = LIGHTEST if self._counted is None else LIGHTEST * self._counted
            np.maximum(self.values, floor, out=self.values)


class Step(NamedTuple):
    tree: DirectTree
    error: float
    alpha: float


def _resolve(given: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
    params = resolve_direct(given, inputs, "AdaBoost")
    for name, default in {"loss": "linear", "aggregate": "median"}.items():
        if params["objective"] == "squared_error":
            params[name] = params[name] or default
        elif params[name]:
            raise ParameterError(f"{name} is for quantities, but the target has classes.")
    resolve_stopping(params, len(inputs.train), inputs.valid is not None)
    return params


class AdaBoostFit(Fit):
    estimator = "AdaBoost"

    def __init__(self, given: dict[str, Any], inputs: Inputs) -> None:
        super().__init__(_resolve(given, inputs), inputs)
        self._growth = DirectGrowth(inputs, self._task, self._params)
        self._class_count = 0 if self._task.classes is None else len(self._task.classes)

    def _weighted(self, steps: list[Step]) -> Trees:
        """Leaves that add up: ±alpha for two classes, alpha for the class voted for, or for a mean
        the value times alpha."""
        trees = self._growth.trees([step.tree for step in steps])
        alphas, values = np.array([step.alpha for step in steps]), trees.nodes["value"]
        if self._class_count > 2:
            trees.shares[:] = np.repeat(alphas, trees.sizes // 2 + 1)
        elif self._params["aggregate"] != "median":
            values[:] = (2 * values - 1 if self._class_count else values) * np.repeat(
                alphas, trees.sizes
            )
        return trees

    @contextlib.contextmanager
    def _running(self, pool: _core.Pool) -> Iterator[RunRound]:
        params, task, growth = self._params, self._task, self._growth
        is_stump = params["max_depth"] == 1 or params["num_leaves"] == 2
        # Of many classes, a stump's error sees only the two that it predicts.
        by_error = is_stump and task.classes is not None and len(task.classes) == 2
        learner = growth.learner(
            pool, by_error=by_error, random_cuts=False, random_ties=False, votes=True
        )
        first = np.ones(len(task.truth)) if task.truth.weights is None else task.truth.weights
        first = first if task.held_out is None else first * ~task.held_out
        weights = RowWeights(task.truth.targets, first, self._class_count, params["loss"])
        steps: list[Step] = []
        score = self._scorer(steps, pool)

        def run_round(index: int) -> Round | None:
            if steps and (steps[-1].error == 0 or not weights.alpha(steps[-1].error)):
                return None
            seed = _core.derive_seed(self._seed, index)
            drawn = (
                _resampled(weights.values, len(task.training), seed)
                if params["resample"]
                else weights.values
            )
            grown = learner.fit(drawn, seed)
            tree = growth.trees([grown])
            leaves = tree.router().leaves(growth.matrix, 0, 1, pool).reshape(-1)
            losses = weights.losses(leaf_answers(tree, self._class_count), leaves)
            error = weights.error(losses)
            alpha = params["learning_rate"] * weights.alpha(error)
            if not alpha and steps:
                return None
            if error == 0:
                alpha += sum(step.alpha for step in steps)
            weights.update(losses, alpha, error)
            # A mean or median of one poor tree is still that tree.
            steps.append(Step(grown, error, alpha or float(not self._class_count)))
            return Round([steps[-1]], score())

        yield run_round

    def _scorer(self, steps: list[Step], pool: _core.Pool) -> Callable[[], dict[str, float]]:
        """Gives the validation metrics once the last of `steps` is added."""
        validation, growth, held_out = self._validation, self._growth, self._task.held_out
        if not validation:
            return dict
        matrix = (
            growth.matrix.take(np.flatnonzero(held_out), pool)
            if held_out is not None
            else growth.valid
        )
        assert matrix
        totals, each = np.zeros((self._task.loss.outputs, matrix.row_count)), []

        def score() -> dict[str, float]:
            alphas, aggregate = np.array([step.alpha for step in steps]), self._params["aggregate"]
            router, scores = self._weighted(steps[-1:]).router(), totals
            if aggregate == "median":
                each.append(router.leaves(matrix, 0, 1, pool))
                scores = weighted_median(self._weighted(steps), np.hstack(each), alphas)[None]
            else:
                router.add_scores(matrix, 0, 1, totals, pool)
            return validation.score_own(
                scores / _core.exact_sum(alphas) if aggregate == "mean" else scores, pool
            )

        return score

    def _model_of(self, rounds: int) -> Model:
        steps = [one.trees[0] for one in self._history.rounds[:rounds]]
        return Model(
            **self._described(rounds),
            starting_scores=np.zeros(self._task.loss.outputs),
            trees=join_trees(self._weighted(steps), reusing=True),
            results={
                "errors": np.array([step.error for step in steps]),
                "alphas": np.array([step.alpha for step in steps]),
            },
        )


def _resampled(weights: Floats, draws: int, seed: int) -> Floats:
    """How often each row comes up when rows are drawn by weight, with replacement."""
    ends = np.cumsum(weights)
    points = np.sort(_core.random_keys(seed, draws) >> np.uint64(12)) * (2.0**-52 * ends[-1])
    return np.diff(np.searchsorted(points, ends), prepend=0).astype(np.float64)
