"""An estimator's hold on its fitted model: its attributes, and saving and copying it."""

import copy
import os
import pickle
from dataclasses import replace
from typing import Any, Self

from boostcore._model import file_format, storage
from boostcore._model.model import Model
from boostcore._parameters import Parameters
from boostcore._types import Array, Floats
from boostcore._wording import with_article
from boostcore.errors import ModelFileError, NotFittedError, ParameterError

LOCAL = ("n_jobs", "checkpoint")


def _pickles(value: Any) -> bool:
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


def _picklable(params: dict[str, Any], fitted: Model) -> dict[str, Any]:
    """A fitted model needs none of its functions, so one that cannot be pickled is left out."""
    metric = params.get("metric")
    listed = metric if isinstance(metric, list | tuple) else []
    stand_ins = {
        "objective": "custom",
        "metric": list(filter(_pickles, listed)) or None,
        "learning_rate": fitted.params.get("learning_rate"),  # the rates that the function gave
    }
    return params | {name: own for name, own in stand_ins.items() if not _pickles(params.get(name))}


class Holder(Parameters):
    _model: Model | None = None

    @classmethod
    def _saved_as(cls) -> str:
        raise NotImplementedError

    @property
    def _fitted(self) -> Model:
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit() first.")
        return self._model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model. If that fails, an earlier file at `path` is left whole."""
        storage.write(path, self._to_bytes())

    def export(self, path: str | os.PathLike[str], format: str, *, offset: Any = None) -> None:
        """Writes the model for `lightgbm` or `onnx`, or says why that format cannot match it.

        `offset=0` leaves out the offset that the model was fitted with.
        """
        from boostcore._exchange.export import exported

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
        packed = self._to_bytes(), _picklable(self._model.params, self._model)
        return _picklable(vars(self) | {"_model": None}, self._model) | {"_model": packed}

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
