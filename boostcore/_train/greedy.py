"""The rounds of the Regularized Greedy Forest: each adds trees, then re-optimises all leaves."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from boostcore import _core
from boostcore._loss.base import elementwise
from boostcore._model.model import Model
from boostcore._model.trees import NODE, Trees, join_trees
from boostcore._train.defaults import FEWEST_ROWS_TO_HOLD_OUT, resolve_direct, resolve_stopping
from boostcore._train.greedy_ridge import Ridge
from boostcore._train.history import Round
from boostcore._train.inputs import Inputs
from boostcore._train.learner import growth_limits
from boostcore._train.ranked import column_tables
from boostcore._train.rounds import Fit, RunRound
from boostcore._train.task import Task
from boostcore._types import Floats

MOST_AUTO_LEAVES, LEAVES_WITHOUT_HOLD_OUT, AUTO_PATIENCE = 10_000, 100, 5
# What the Booster has parameters for, and this method has not.
FIXED_GROWTH = {
    "grow_policy": "leafwise",
    "colsample_bytree": 1.0,
    "min_split_gain": 0.0,
    "category_smoothing": 10.0,
    "category_lambda": 10.0,
}

GrownTree = tuple[bytes, bytes]


class Grove(NamedTuple):
    """One output's trees, and the values that its leaves have in place of the trees' own."""

    trees: tuple[GrownTree, ...] = ()
    values: Floats = np.empty(0)


def _empty_tree() -> GrownTree:
    """Fills the place of a class that has fewer trees than another."""
    leaf = np.zeros(1, NODE)
    leaf["table"] = -1
    return leaf.tobytes(), b""


def _resolve(given: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
    """Leaves `reg_lambda`, and adds `n_estimators`: the most rounds, for the shared loop."""
    params, rows = resolve_direct(given, inputs, "GreedyForest"), len(inputs.train)
    has_valid = inputs.valid is not None
    if params["max_leaves"] == "auto":
        is_asked = has_valid or params["early_stopping_rounds"] or params["validation_fraction"]
        params["max_leaves"] = LEAVES_WITHOUT_HOLD_OUT
        if is_asked or rows >= FEWEST_ROWS_TO_HOLD_OUT:
            params["max_leaves"] = MOST_AUTO_LEAVES
            params["early_stopping_rounds"] = params["early_stopping_rounds"] or AUTO_PATIENCE
    if params["min_child_samples"] == "auto":
        params["min_child_samples"] = max(1, min(10, rows // 10))
    params["n_estimators"] = math.ceil(params["max_leaves"] / params["leaves_per_round"])
    resolve_stopping(params, rows, has_valid)
    return params


def _usual_penalty(task: Task) -> float:
    """In units of the hessian, which for a quantity is free of the target's scale."""
    factor = 16 if task.classes is None else 4 / task.loss.outputs
    return factor * math.sqrt(len(task.training))


def _against_the_rest(scores: Floats, pool: _core.Pool) -> Floats:
    """Each class's log odds. With the other classes held still, its loss is logistic in these."""
    chances = np.ascontiguousarray(_core.probabilities(scores, pool).T).clip(1e-300, 1 - 1e-15)
    return elementwise(_core.logarithms, chances / (1 - chances))


class GreedyFit(Fit):
    estimator = "GreedyForest"

    def __init__(self, given: dict[str, Any], inputs: Inputs) -> None:
        super().__init__(_resolve(given, inputs), inputs)
        if self._params["reg_lambda"] == "auto":
            self._params["reg_lambda"] = _usual_penalty(self._task)
        self._tables = column_tables(inputs.train, {})
        self._starting_scores = self._task.loss.starting_scores(self._task.training)

    def _groves_after(self, rounds: int) -> list[Grove]:
        if not rounds:
            return [Grove()] * self._task.loss.outputs
        return self._history.rounds[rounds - 1].trees

    def _after_round(self) -> None:
        """Only the last round's values and the best one's can still be wanted."""
        history = self._history
        best = history.best_rounds() if self._params["early_stopping_rounds"] else 0
        for rounds, earlier in enumerate(history.rounds[:-1], 1):
            if rounds != best:
                earlier.trees.clear()

    def _grower(self, gradient_unit: float, pool: _core.Pool) -> _core.GreedyGrower:
        params, task, train = self._params, self._task, self._inputs.train
        limits = {"num_leaves": None, "max_delta_step": task.loss.largest_step}
        growth, criterion = growth_limits(
            params | FIXED_GROWTH | limits, len(train), params["max_leaves"]
        )
        return _core.GreedyGrower(
            train._layout(True, 0.0, pool),
            pool,
            loss="squared" if task.classes is None else "logistic",
            gradient_unit=gradient_unit,
            growth=growth,
            criterion=criterion,
            weights=task.truth.weights,
            included=None if task.held_out is None else (~task.held_out).view(np.uint8),
        )

    def _extended(
        self, grove: Grove, grower: _core.GreedyGrower, output: int, scores: Floats
    ) -> Grove:
        """With a round's new trees, which are added to the output's `scores`."""
        params, targets = self._params, self._task.truth.targets
        if self._task.loss.outputs > 1:
            targets = (targets == output).astype(np.float64)
        added: list[GrownTree] = []
        leaves, output_seed = len(grove.values), _core.derive_seed(self._seed, output)
        while leaves < len(grove.values) + params["leaves_per_round"]:
            seed = _core.derive_seed(output_seed, leaves)
            if not (tree := grower.grow(targets, scores, params["max_leaves"] - leaves, seed)):
                break
            added.append(tree)
            leaves += len(tree[0]) // NODE.itemsize // 2 + 1
        values = Trees.from_bytes(self._tables, added).leaf_values()
        return Grove((*grove.trees, *added), np.append(grove.values, values))

    @contextlib.contextmanager
    def _running(self, pool: _core.Pool) -> Iterator[RunRound]:
        params, task, inputs = self._params, self._task, self._inputs
        scores, valid_start = inputs.first_scores(self._starting_scores, {}, pool)
        fill = task.derivatives()
        ridge = Ridge(
            fill, scores.copy(), task.held_out, inputs.train._matrix, params["reg_lambda"], pool
        )
        grower = self._grower(ridge.unit, pool)

        def run_round(index: int) -> Round | None:
            nonlocal scores
            margins = _against_the_rest(scores, pool) if len(scores) > 1 else scores
            before = self._groves_after(index)
            groves = [self._extended(own, grower, k, margins[k]) for k, own in enumerate(before)]
            if sum(len(own.trees) for own in groves) == sum(len(own.trees) for own in before):
                if self._validation and not index:  # the model is its starting scores
                    start = scores if valid_start is None else valid_start
                    self._history.before = self._validation.score(start, pool)
                return None
            forests = [
                _core.Membership(Trees.from_bytes(self._tables, own.trees).router())
                for own in groves
            ]
            values, scores = ridge.solve(
                forests, [own.values for own in groves], params["refit_passes"]
            )
            watched = scores
            if inputs.valid is not None and valid_start is not None:
                watched = valid_start.copy()
                for forest, own, out in zip(forests, values, watched, strict=True):
                    forest.spread(inputs.valid._matrix, own, out, pool)
            return Round(
                [Grove(grove.trees, own) for grove, own in zip(groves, values, strict=True)],
                self._validation.score(watched, pool) if self._validation else {},
            )

        yield run_round

    def _model_of(self, rounds: int) -> Model:
        by_output, empty = [], _empty_tree()
        for grove in self._groves_after(rounds):
            trees = Trees.from_bytes(self._tables, grove.trees)
            _core.Membership(trees.router()).revalue(grove.values)
            nodes = np.split(trees.nodes, np.cumsum(trees.sizes))
            pairs = zip(nodes, grove.trees, strict=False)
            by_output.append([(own.tobytes(), levels) for own, (_, levels) in pairs] or [empty])
        in_turn = itertools.chain(*itertools.zip_longest(*by_output, fillvalue=empty))
        described = self._described(rounds)
        del described["params"]["n_estimators"]
        return Model(
            **described,
            starting_scores=self._starting_scores,
            trees=join_trees(Trees.from_bytes(self._tables, list(in_turn)), reusing=True),
        )
