"""The calls that every fitted model answers."""

import functools
import inspect
from collections.abc import Iterator
from numbers import Real
from typing import Any, cast

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore import _rules as rules
from boostcore._data.dataset import Dataset
from boostcore._data.roles import read_offsets
from boostcore._data.schema import listed_names
from boostcore._data.sources import Source, open_source
from boostcore._data.sources.base import is_dask
from boostcore._explain.explanation import Explanation
from boostcore._explain.shap import explain
from boostcore._holder import Holder
from boostcore._loss import metrics
from boostcore._model import evaluation, importance
from boostcore._model.prediction_table import prediction_tables
from boostcore._progress import Verbosity
from boostcore._spellings import Call, hinting, refuse_unknown
from boostcore._types import Array, Floats
from boostcore.errors import DataError, ParameterError


def _lazy_on_dask(call: Call) -> Call:
    """On a Dask collection, the method is put off and called on each partition."""

    @functools.wraps(call)
    def either(self: "Fitted", data: Any, *others: Any, **options: Any) -> Any:
        if options:
            refuse_unknown(call, self, options)
        if not is_dask(data):
            return call(self, data, *others, **options)
        given = inspect.signature(call).bind(self, data, *others, **options)
        return Fitted._lazily(call=call.__name__, **given.arguments)

    return cast(Call, either)


class Fitted(Holder):
    """`data` is any table that `fit` takes, or a dict for one row; columns are matched by name.

    `n_estimators` limits a prediction to the first rounds. `offset` is a column, an array or a
    number; it defaults to the column of training. A Dask collection's predictions are lazy.
    """

    n_jobs: int | None
    verbose: Verbosity

    def _pool(self) -> _core.Pool:
        return _core.pool_for(rules.N_JOBS.checked("n_jobs", self.n_jobs))

    def _open(self, data: Any) -> Source:
        if isinstance(data, Dataset):
            raise DataError("A Dataset holds only bins, so it cannot be scored. Pass its table.")
        return open_source(data, self._fitted.text_names, self.verbose)

    def _lazily(self, call: str, data: Any, **options: Any) -> Array:
        from boostcore._cluster.scoring import lazily

        return cast(Array, lazily(self, call, data, options))

    def _rounds(self, n_estimators: int | None) -> int:
        rounds = self._fitted.rounds
        if n_estimators is None:
            return rounds
        fewest = 0 if self._fitted.combination.kind == "sum" else 1
        return int(rules.whole(fewest, rounds).checked("n_estimators", n_estimators))

    def _offsets(self, source: Source, data: Any, offset: Any) -> Floats | None:
        model = self._fitted
        offset = model.role_names.get("offset") if offset is None else offset
        evaluation.refuse_unused_offset(model, offset)
        if model.has_offset and (
            offset is None or (isinstance(offset, str) and offset not in source.types)
        ):
            absent = f"The table has no column {offset!r}. " * (offset is not None)
            raise DataError(absent + evaluation.NEEDS_OFFSET)
        return None if offset is None else read_offsets(source, data, offset)

    def _predict(
        self, source: Source, data: Any, n_estimators: int | None, offset: Any, raw: bool = False
    ) -> Floats:
        model, rounds, pool = self._fitted, self._rounds(n_estimators), self._pool()
        scores = model.predictor.scores(source, rounds, self._offsets(source, data, offset), pool)
        return model.loss.by_row(scores) if raw else model.loss_after(rounds).link(scores, pool)

    def _in_general(self, call: str, data: Any, n_estimators: int | None, offset: Any) -> Floats:
        """For what the quick scorer declines. A single row would notice the decorator's call."""
        if is_dask(data):
            return self._lazily(call, data, n_estimators=n_estimators, offset=offset)
        return self._predict(self._open(data), data, n_estimators, offset, call == "predict_raw")

    def _require_classes(self, call: str) -> Array:
        if (classes := self._fitted.classes) is None:
            raise ParameterError(
                f"{call} needs classes, but the objective is {self._fitted.objective!r}. "
                "Use predict."
            )
        return classes

    def predict(self, data: Any, *, n_estimators: int | None = None, offset: Any = None) -> Floats:
        """Values; for two classes the probability of `classes_[1]`; else a column per output."""
        quick = self._fitted.quick if n_estimators is None and offset is None else None
        if quick and (found := quick.score(data, self._pool, True)) is not None:
            return found if quick.applies_link else self._fitted.loss.link(found, _core.Pool(1))
        return self._in_general("predict", data, n_estimators, offset)

    @_lazy_on_dask
    def predict_proba(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Floats:
        """Rows x classes, in the order of `classes_`."""
        self._require_classes("predict_proba")
        chances = self.predict(data, n_estimators=n_estimators, offset=offset)
        if chances.ndim == 2:
            return chances
        both = np.empty((len(chances), 2))
        both[:, 0], both[:, 1] = 1 - chances, chances
        return both

    @_lazy_on_dask
    def predict_class(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Array:
        """The likeliest class of each row, as the labels were given."""
        classes = self._require_classes("predict_class")
        chances = self.predict(data, n_estimators=n_estimators, offset=offset)
        return classes.take(metrics.likeliest_class(chances))

    def predict_raw(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Floats:
        """Scores before the link, offset included: one per row, or a column per output."""
        quick = self._fitted.quick if n_estimators is None and offset is None else None
        if quick and (scores := quick.score(data, self._pool, False)) is not None:
            return self._fitted.loss.by_row(scores)
        return self._in_general("predict_raw", data, n_estimators, offset)

    @_lazy_on_dask
    def predict_leaf(self, data: Any, *, n_estimators: int | None = None) -> Array:
        """Rows x trees: each row's `leaf`, as `trees()` numbers them."""
        return self._fitted.predictor.leaves(
            self._open(data), self._rounds(n_estimators), self._pool()
        )

    @_lazy_on_dask
    def predict_table(
        self, data: Any, keep: Any = None, *, n_estimators: int | None = None, offset: Any = None
    ) -> pa.Table:
        """The columns in `keep`, then what `predict` gives, and for classes `predicted_class`."""
        return pa.concat_tables(self._prediction_tables(data, keep, n_estimators, offset))

    def _prediction_tables(
        self, data: Any, keep: Any, rounds: int | None, offset: Any
    ) -> Iterator[pa.Table]:
        model, source = self._fitted, self._open(data)
        offset = model.role_names.get("offset") if offset is None else offset
        offsets = (
            None if isinstance(offset, str | Real | None) else read_offsets(source, data, offset)
        )

        def predict(part: Source, first_row: int) -> Floats:
            own = offset if offsets is None else offsets[first_row : first_row + part.row_count]
            return self._predict(part, None, rounds, own)

        also_read = [offset] if isinstance(offset, str) else []
        return prediction_tables(
            model, source, listed_names(source, "keep", keep), also_read, predict
        )

    @hinting
    def evaluate(
        self,
        data: Any,
        target: Any = None,
        *,
        weight: Any = None,
        offset: Any = None,
        query: Any = None,
    ) -> dict[str, float]:
        """The model's metrics on a table. The columns default to those of training."""
        if is_dask(data):
            from boostcore._cluster.scoring import evaluate

            return evaluate(
                self, data, dict(target=target, weight=weight, offset=offset, query=query)
            )
        model, source = self._fitted, self._open(data)
        roles = evaluation.judged_rows(model, source, data, locals())
        return evaluation.evaluate(model, source, roles, self._checked()["metric"], self._pool())

    @hinting
    def permutation_importance(
        self,
        data: Any,
        target: Any = None,
        *,
        weight: Any = None,
        offset: Any = None,
        query: Any = None,
        repeats: int = 3,
        random_state: int = 0,
    ) -> dict[str, float]:
        """How much the objective's metric worsens when a feature is shuffled, largest first."""
        model, source = self._fitted, self._open(data)
        roles = evaluation.judged_rows(model, source, data, locals())
        seed = rules.SEED.checked("random_state", random_state)
        seeds = [
            _core.derive_seed(seed, i) for i in range(rules.whole(1).checked("repeats", repeats))
        ]
        choice = model.loss.default_metric or self._checked()["metric"]
        return self._largest_first(
            np.array(
                evaluation.permutation_rises(model, source, roles, choice, seeds, self._pool())
            )
        )

    @hinting
    def shap_values(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Explanation:
        """Each feature's part in each row's raw score: `.values`, which add to `.base_values`."""
        model, source, pool = self._fitted, self._open(data), self._pool()
        rounds, offsets = self._rounds(n_estimators), self._offsets(source, data, offset)
        return explain(model, model.predictor.matrices(source, pool), rounds, offsets, pool)

    def _largest_first(self, amounts: Floats) -> dict[str, float]:
        names = self.feature_names_
        return {names[i]: float(amounts[i]) for i in np.argsort(-amounts, kind="stable")}

    def feature_importance(self, kind: str = "gain") -> dict[str, float]:
        """Each feature's share of the splits' `gain`, number (`split`) or hessians (`cover`)."""
        kind = rules.one_of(*importance.FIELDS).checked("kind", kind)
        return self._largest_first(importance.shares(self._fitted, kind))

    def trees(self) -> pa.Table:
        """Every node of every tree. A row goes left if it is at most `threshold` or in `levels`.

        `missing_left` decides for missing values, and for levels that training did not see or
        found too rare to give a bin.
        """
        from boostcore._model.node_table import node_table

        return node_table(self._fitted)
