"""Grows a forest's trees, each on its own rows and on a thread of its own."""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._loss import metrics
from boostcore._model.model import Model
from boostcore._model.trees import join_trees
from boostcore._train.defaults import resolve_direct
from boostcore._train.direct import DirectGrowth, DirectTree
from boostcore._train.history import Round
from boostcore._train.inputs import Inputs
from boostcore._train.rounds import Fit, RunRound
from boostcore._train.tree_store import TreeStore
from boostcore._types import Floats
from boostcore.errors import ParameterError


def _resolve(given: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
    params = resolve_direct(given, inputs, "Forest")
    has_classes = params["objective"] != "squared_error"
    if params["colsample_bynode"] == "auto":
        features = max(1, int(inputs.train.shape[1] * params["colsample_bytree"] + 0.5))
        params["colsample_bynode"] = math.isqrt(features) / features if has_classes else 1 / 3
    if params["bootstrap"] == "auto":
        params["bootstrap"] = not params["extra_trees"] or params["oob_score"]
    if params["voting"] == "hard" and not has_classes:
        raise ParameterError("voting='hard' needs classes; a forest of quantities takes the mean.")
    if params["oob_score"] and not params["bootstrap"] and params["subsample"] == 1:
        raise ParameterError("oob_score needs rows left out: bootstrap=True, or subsample below 1.")
    return params


class ForestFit(Fit):
    estimator = "Forest"

    def __init__(self, given: dict[str, Any], inputs: Inputs) -> None:
        super().__init__(_resolve(given, inputs), inputs)
        self._growth = DirectGrowth(inputs, self._task, self._params)
        self._store = TreeStore(self._params["n_estimators"])

    def _bag(self, index: int) -> Floats:
        params, rows = self._params, len(self._task.truth)
        draws = max(1, round(params["subsample"] * rows))
        seed = _core.derive_seed(self._seed, index)
        return _core.fill_bag(rows, draws, params["bootstrap"], self._task.truth.weights, seed)

    @contextlib.contextmanager
    def _running(self, pool: _core.Pool) -> Iterator[RunRound]:
        params, growth, own = self._params, self._growth, threading.local()
        threads = min(pool.threads, params["n_estimators"])

        def grow(index: int) -> DirectTree:
            if not hasattr(own, "learner"):
                own.learner = growth.learner(
                    _core.Pool(pool.threads // threads),
                    random_cuts=params["extra_trees"],
                    random_ties=True,
                    votes=params["voting"] == "hard",
                )
            tree: DirectTree = own.learner.fit(
                self._bag(index), _core.derive_seed(self._seed, index)
            )
            return tree

        executor = ThreadPoolExecutor(threads)
        started: deque[Future[DirectTree]] = deque()
        totals = np.zeros((self._task.loss.outputs, growth.valid.row_count if growth.valid else 0))

        def run_round(index: int) -> Round:
            ahead = range(index + len(started), min(index + 4 * threads, params["n_estimators"]))
            started.extend(executor.submit(grow, later) for later in ahead)
            tree = started.popleft().result()
            self._store.append(tree)
            if not (self._validation and growth.valid):
                return Round([], {})
            growth.trees([tree]).router().add_scores(growth.valid, 0, 1, totals, _core.Pool(1))
            return Round([], self._validation.score(totals / (index + 1), _core.Pool(1)))

        try:
            yield run_round
        finally:
            executor.shutdown(cancel_futures=True)

    def _out_of_bag(self, router: _core.Router, rounds: int) -> dict[str, Floats]:
        """A row that every tree drew has no prediction, and does not count in the score."""
        task, roles, matrix = self._task, self._inputs.train._roles, self._growth.matrix
        pool = _core.pool_for(self._params["n_jobs"])
        totals, counts = np.zeros((task.loss.outputs, matrix.row_count)), np.zeros(matrix.row_count)
        for index in range(rounds):
            rows = np.flatnonzero(self._bag(index) == 0)
            scores = np.zeros((len(totals), len(rows)))
            router.add_scores(matrix.take(rows, pool), index, index + 1, scores, pool)
            totals[:, rows] += scores
            counts[rows] += 1
        predictions = task.loss.link(totals / np.where(counts, counts, np.nan), pool)
        truth, score = roles.truth(task.classes).take(np.flatnonzero(counts)), math.nan
        if len(truth) and (task.classes is not None or np.ptp(truth.targets)):
            metric = metrics.r2 if task.classes is None else metrics.accuracy
            score = metric(truth.targets, predictions[counts > 0], truth.weights)
        return {
            "oob_prediction": roles.by_table_row(predictions, math.nan),
            "oob_score": np.array([score]),
        }

    def _model_of(self, rounds: int) -> Model:
        trees = self._store.trees(self._growth.tables, rounds)
        found = self._out_of_bag(trees.router(), rounds) if self._params["oob_score"] else {}
        return Model(
            **self._described(rounds),
            starting_scores=np.zeros(self._task.loss.outputs),
            trees=join_trees(trees, reusing=True),
            results=found,
        )
