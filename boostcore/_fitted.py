"""The calls that every fitted model answers."""

import copy
import os
import pickle
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, Self, cast

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore import _rules as rules
from boostcore._data.dataset import Dataset
from boostcore._data.roles import read_offsets
from boostcore._data.schema import listed_names
from boostcore._data.sources import Source, open_source
from boostcore._data.sources.base import is_dask
from boostcore._exchange.export import exported
from boostcore._explain.explanation import Explanation
from boostcore._explain.shap import explain
from boostcore._loss import metrics
from boostcore._model import evaluation, file_format, importance, storage
from boostcore._model.model import Model
from boostcore._model.node_table import node_table
from boostcore._model.prediction_table import prediction_tables
from boostcore._parameters import Parameters
from boostcore._progress import Verbosity
from boostcore._types import Array, Floats
from boostcore._wording import with_article
from boostcore.errors import DataError, ModelFileError, NotFittedError, ParameterError

LOCAL = ("n_jobs", "checkpoint")


def _picklable(params: dict[str, Any]) -> dict[str, Any]:
    """A fitted model needs none of its functions, so one that cannot be pickled is left out."""
    kept = dict(params)
    for name, stand_in in {"objective": "custom", "metric": None, "learning_rate": "auto"}.items():
        try:
            pickle.dumps(kept.get(name))
        except (pickle.PicklingError, AttributeError, TypeError):
            kept[name] = stand_in
    return kept


class Fitted(Parameters):
    """`data` is any table that `fit` takes, or a dict for one row; columns are matched by name.

    `n_estimators` limits a prediction to the first rounds. `offset` is a column, an array or a
    number; it defaults to the column of training. A Dask collection's predictions are lazy.
    """

    n_jobs: int | None
    verbose: Verbosity
    _model: Model | None = None

    @classmethod
    def _saved_as(cls) -> str:
        raise NotImplementedError

    @property
    def _fitted(self) -> Model:
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit() first.")
        return self._model

    def _pool(self) -> _core.Pool:
        return _core.Pool(_core.thread_count(rules.N_JOBS.checked("n_jobs", self.n_jobs)))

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
        if offset is not None and model.estimator != "Booster":
            raise ParameterError(f"offset= is for a Booster, not {with_article(model.estimator)}.")
        if model.has_offset and (
            offset is None or (isinstance(offset, str) and offset not in source.types)
        ):
            absent = f"The table has no column {offset!r}. " * (offset is not None)
            raise DataError(absent + evaluation.NEEDS_OFFSET)
        return None if offset is None else read_offsets(source, data, offset)

    def _scores(self, source: Source, data: Any, offset: Any, n_estimators: int | None) -> Floats:
        rounds, offsets = self._rounds(n_estimators), self._offsets(source, data, offset)
        return self._fitted.predictor.scores(source, rounds, offsets, self._pool())

    def _predict(self, source: Source, data: Any, offset: Any, n_estimators: int | None) -> Floats:
        return self._fitted.loss_after(self._rounds(n_estimators)).link(
            self._scores(source, data, offset, n_estimators), self._pool()
        )

    def _require_classes(self, call: str) -> Array:
        if self._fitted.classes is None:
            raise ParameterError(
                f"{call} needs classes, but the objective is {self._fitted.objective!r}. "
                "Use predict."
            )
        return self._fitted.classes

    def predict(self, data: Any, *, n_estimators: int | None = None, offset: Any = None) -> Floats:
        """Values; for two classes the probability of `classes_[1]`; else a column per output."""
        quick = self._fitted.quick if n_estimators is None and offset is None else None
        if quick and (found := quick.score(data, self._pool, True)) is not None:
            return found if quick.applies_link else self._fitted.loss.link(found, _core.Pool(1))
        if is_dask(data):
            return self._lazily("predict", data, n_estimators=n_estimators, offset=offset)
        return self._predict(self._open(data), data, offset, n_estimators)

    def predict_proba(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Floats:
        """Rows x classes, in the order of `classes_`."""
        self._require_classes("predict_proba")
        if is_dask(data):
            return self._lazily("predict_proba", data, n_estimators=n_estimators, offset=offset)
        chances = self.predict(data, n_estimators=n_estimators, offset=offset)
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def predict_class(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Array:
        """The likeliest class of each row, as the labels were given."""
        classes = self._require_classes("predict_class")
        if is_dask(data):
            return self._lazily("predict_class", data, n_estimators=n_estimators, offset=offset)
        chances = self.predict(data, n_estimators=n_estimators, offset=offset)
        return classes[metrics.likeliest_class(chances)]

    def predict_raw(
        self, data: Any, *, n_estimators: int | None = None, offset: Any = None
    ) -> Floats:
        """Scores before the link, offset included: one per row, or a column per output."""
        if is_dask(data):
            return self._lazily("predict_raw", data, n_estimators=n_estimators, offset=offset)
        quick = self._fitted.quick if n_estimators is None and offset is None else None
        if not quick or (scores := quick.score(data, self._pool, False)) is None:
            scores = self._scores(self._open(data), data, offset, n_estimators)
        return self._fitted.loss.by_row(scores)

    def predict_leaf(self, data: Any, *, n_estimators: int | None = None) -> Array:
        """Rows x trees: each row's `leaf`, as `trees()` numbers them."""
        if is_dask(data):
            return self._lazily("predict_leaf", data, n_estimators=n_estimators)
        return self._fitted.predictor.leaves(
            self._open(data), self._rounds(n_estimators), self._pool()
        )

    def predict_table(
        self, data: Any, keep: Any = None, *, n_estimators: int | None = None, offset: Any = None
    ) -> pa.Table:
        """The columns in `keep`, then what `predict` gives, and for classes `predicted_class`."""
        if is_dask(data):
            return self._lazily(
                "predict_table", data, keep=keep, n_estimators=n_estimators, offset=offset
            )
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
            return self._predict(part, None, own, rounds)

        also_read = [offset] if isinstance(offset, str) else []
        return prediction_tables(
            model, source, listed_names(source, "keep", keep), also_read, predict
        )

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
        return node_table(self._fitted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model. If that fails, an earlier file at `path` is left whole."""
        storage.write(path, self._to_bytes())

    def export(self, path: str | os.PathLike[str], format: str, *, offset: Any = None) -> None:
        """Writes the model for `lightgbm` or `onnx`, or says why that format cannot match it.

        `offset=0` leaves out the offset that the model was fitted with.
        """
        storage.write(path, exported(self._fitted, format, offset))

    def _to_bytes(self) -> bytes:
        return file_format.to_bytes(self._fitted)

    @classmethod
    def _holding(cls, model: Model, subject: str) -> Self:
        """An estimator around a model from a file."""
        if model.estimator != cls._saved_as():
            found, wanted = with_article(model.estimator), with_article(cls._saved_as())
            raise ModelFileError(f"{subject} holds {found}, not {wanted}.")
        try:
            # The training machine's threads and files say nothing about this one.
            holder = cls(
                **{name: value for name, value in model.params.items() if name not in LOCAL}
            )
        except ParameterError as error:
            raise ModelFileError(f"{subject} is malformed: {error}") from error
        # A parameter that the file lacks has its default.
        holder._model = replace(model, params=holder._checked() | model.params)
        return holder

    def __copy__(self) -> Self:
        copied = type(self).__new__(type(self))
        vars(copied).update(vars(self))
        return copied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A fitted model never changes, so the copies share it."""
        copied = copy.copy(self)
        vars(copied).update(copy.deepcopy(vars(self) | {"_model": None}, memo), _model=self._model)
        return copied

    def __getstate__(self) -> dict[str, Any]:
        if self._model is None:
            return vars(self)
        # The file format leaves functions out, so the parameters travel beside it.
        packed = self._to_bytes(), _picklable(self._model.params)
        return _picklable(vars(self) | {"_model": None}) | {"_model": packed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state.get("_model"):
            content, params = state["_model"]
            self._model = replace(file_format.from_bytes(content, "The pickle"), params=params)

    @property
    def feature_names_(self) -> list[str]:
        return self._fitted.schema.names

    @property
    def schema_(self) -> dict[str, str]:
        """Each feature's use: category, number, datetime, duration, time of day or empty."""
        return {
            feature.name: "category"
            if feature.categorical and feature.kind != "empty"
            else feature.kind
            for feature in self._fitted.schema.features
        }

    @property
    def classes_(self) -> Array | None:
        """The labels in sorted order; None for regression."""
        return copy.copy(self._fitted.classes)

    @property
    def n_estimators_(self) -> int:
        """The rounds that the model keeps."""
        return self._fitted.rounds

    @property
    def base_score_(self) -> Floats:
        """Each output's raw score before any tree."""
        return self._fitted.starting_scores.copy()

    @property
    def best_score_(self) -> float | None:
        """The first metric of the kept rounds, on the validation rows; None without any."""
        return self._fitted.best_score

    @property
    def history_(self) -> dict[str, list[float]]:
        """Each metric on the validation rows, after every round that ran."""
        return copy.deepcopy(self._fitted.history)

    @property
    def params_(self) -> dict[str, Any]:
        """Every parameter with `auto` resolved. Passed back in, they give the same model."""
        return {
            name: copy.copy(value) if isinstance(value, list | dict) else value
            for name, value in self._fitted.params.items()
        }
