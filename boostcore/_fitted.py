"""The calls that every fitted model answers."""

import copy
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore import _rules as rules
from boostcore._data.dataset import Dataset
from boostcore._data.roles import read_roles
from boostcore._data.schema import listed_names
from boostcore._data.sources import Source, open_source
from boostcore._files import replace_atomically
from boostcore._loss import metrics
from boostcore._model import file_format
from boostcore._model.model import Model
from boostcore._model.node_table import node_table
from boostcore._model.prediction_table import prediction_tables
from boostcore._progress import Verbosity
from boostcore._types import Array, Floats
from boostcore.errors import DataError, ModelAccessError, NotFittedError, ParameterError

IMPORTANCE_FIELDS = {"gain": "gain", "split": None, "cover": "hessian"}


class Fitted:
    """`data` is any table that `fit` takes, or a dict for one row; columns are matched by name.

    `n_estimators` limits a prediction to the first rounds.
    """

    n_jobs: int | None
    verbose: Verbosity
    _model: Model | None = None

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

    def _rounds(self, n_estimators: int | None) -> int:
        rounds = self._fitted.rounds
        if n_estimators is None:
            return rounds
        return int(rules.whole(0, rounds).checked("n_estimators", n_estimators))

    def _predict(self, source: Source, n_estimators: int | None) -> Floats:
        model, pool = self._fitted, self._pool()
        return model.loss.link(
            model.predictor.scores(source, self._rounds(n_estimators), pool), pool
        )

    def _require_classes(self, call: str) -> Array:
        if self._fitted.classes is None:
            raise ParameterError(
                f"{call} needs classes, but the objective is {self._fitted.objective!r}. "
                "Use predict."
            )
        return self._fitted.classes

    def predict(self, data: Any, *, n_estimators: int | None = None) -> Floats:
        """Values; for two classes the probability of `classes_[1]`; else a column per class."""
        return self._predict(self._open(data), n_estimators)

    def predict_proba(self, data: Any, *, n_estimators: int | None = None) -> Floats:
        """Rows x classes, in the order of `classes_`."""
        self._require_classes("predict_proba")
        chances = self.predict(data, n_estimators=n_estimators)
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def predict_class(self, data: Any, *, n_estimators: int | None = None) -> Array:
        """The likeliest class of each row, as the labels were given."""
        classes = self._require_classes("predict_class")
        return classes[metrics.likeliest_class(self.predict(data, n_estimators=n_estimators))]

    def predict_raw(self, data: Any, *, n_estimators: int | None = None) -> Floats:
        """Scores before the link: one per row, or a column per class for more than two."""
        scores = self._fitted.predictor.scores(
            self._open(data), self._rounds(n_estimators), self._pool()
        )
        return scores.reshape(-1) if len(scores) == 1 else np.ascontiguousarray(scores.T)

    def predict_leaf(self, data: Any, *, n_estimators: int | None = None) -> Array:
        """Rows x trees: each row's `leaf`, as `trees()` numbers them."""
        return self._fitted.predictor.leaves(
            self._open(data), self._rounds(n_estimators), self._pool()
        )

    def predict_table(
        self, data: Any, keep: Any = None, *, n_estimators: int | None = None
    ) -> pa.Table:
        """The columns in `keep`, then what `predict` gives, and for classes `predicted_class`."""
        return pa.concat_tables(self._prediction_tables(data, keep, n_estimators))

    def _prediction_tables(self, data: Any, keep: Any, rounds: int | None) -> Iterator[pa.Table]:
        source = self._open(data)
        names = listed_names(source, "keep", keep)
        return prediction_tables(self._fitted, source, names, lambda p: self._predict(p, rounds))

    def evaluate(self, data: Any, target: Any = None, *, weight: Any = None) -> dict[str, float]:
        """The model's metrics on a table. Target and weight default to the training columns."""
        model, source = self._fitted, self._open(data)
        given = {"target": target, "weight": weight}
        given = {
            role: model.role_names.get(role) if value is None else value
            for role, value in given.items()
        }
        roles = read_roles(source, data, given)
        targets = roles.target.encoded(model.classes)
        predictions = self._predict(source, None)
        wanted = metrics.as_list(model.params["metric"] or model.loss.default_metric)
        return metrics.score(
            metrics.make_metrics(wanted, model.class_count),
            targets,
            predictions if roles.kept is None else predictions[roles.kept],
            roles.weights,
        )

    def feature_importance(self, kind: str = "gain") -> dict[str, float]:
        """Each feature's share of the splits' `gain`, number (`split`) or hessians (`cover`)."""
        field = IMPORTANCE_FIELDS[rules.one_of(*IMPORTANCE_FIELDS).checked("kind", kind)]
        names = self.feature_names_
        totals = self._fitted.trees.feature_totals(field, len(names))
        shares = totals / (totals.sum() or 1)
        return {names[index]: float(shares[index]) for index in np.argsort(-shares, kind="stable")}

    def trees(self) -> pa.Table:
        """Every node of every tree. A row goes left if it is at most `threshold` or in `levels`.

        `missing_left` decides for missing values, and for levels that training did not see or
        found too rare to give a bin.
        """
        return node_table(self._fitted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model. If that fails, an earlier file at `path` is left whole."""
        content = self._to_bytes()
        try:
            with replace_atomically(path) as file:
                file.write(content)
        except OSError as error:
            reason = error.strerror or error
            raise ModelAccessError(f"Cannot write {os.fspath(path)!r}: {reason}") from error

    def _to_bytes(self) -> bytes:
        return file_format.to_bytes("Booster", self._fitted)

    def __getstate__(self) -> dict[str, Any]:
        # The file format leaves functions out, so the parameters travel beside it.
        return vars(self) | {"_model": self._model and (self._to_bytes(), self._model.params)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_model"]:
            content, params = state["_model"]
            self._model = replace(file_format.from_bytes(content, "The pickle")[1], params=params)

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
