"""Turns the arguments of `fit` into Datasets and callbacks."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from boostcore import _core
from boostcore._data.dataset import Dataset
from boostcore._data.schema import Schema
from boostcore._data.sources import Source
from boostcore._model import binned
from boostcore._model.combination import first_scores
from boostcore._model.model import Model
from boostcore._types import Array, Floats
from boostcore._wording import some
from boostcore.errors import DataError, ParameterError


@dataclass(frozen=True)
class Inputs:
    train: Dataset
    valid: Dataset | None = None
    earlier: Model | None = None  # the model that training goes on from
    classes: Array | None = None  # where they are not the training rows' to decide
    # The tables behind the Datasets, which the earlier model's trees can score at any threshold.
    sources: dict[Dataset, Source] = field(default_factory=dict)

    @property
    def schema(self) -> Schema:
        own = self.train._binning.schema
        if not self.earlier:
            return own
        pairs = zip(self.earlier.schema.features, own.features, strict=True)
        features = tuple(new if old.kind == "empty" else old for old, new in pairs)
        return replace(self.earlier.schema, features=features)

    def _first_scores(
        self, dataset: Dataset, starting_scores: Floats, learned: binned.Learned, pool: _core.Pool
    ) -> Floats:
        roles, source = dataset._roles, self.sources.get(dataset)
        if (
            self.earlier
            and source is not None
            and not (learned and binned.fits(self.earlier.trees, dataset))
        ):
            return self.earlier.predictor.scores_of_kept(source, roles, pool)
        scores = first_scores(starting_scores, len(dataset), roles.offsets)
        if self.earlier:
            binned.add_scores(self.earlier.trees, dataset, learned, scores, pool)
        return scores

    def first_scores(
        self, starting_scores: Floats, learned: binned.Learned, pool: _core.Pool
    ) -> tuple[Floats, Floats | None]:
        """Of the training and validation rows, before this fit's trees.

        `learned` has the earlier model's statistics of the training rows.
        """
        scores = self._first_scores(self.train, starting_scores, learned, pool)
        if self.valid is None:
            return scores, None
        with errors_in_valid():
            return scores, self._first_scores(self.valid, starting_scores, {}, pool)


@contextlib.contextmanager
def errors_in_valid() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"In valid=: {error}") from error


def _as_names(given: Any) -> list[str] | None:
    listed = list(given) if isinstance(given, list | tuple) else [given]
    return listed if all(isinstance(item, str) for item in listed) else None


def _inherit_columns(columns: dict[str, Any], earlier: Model) -> dict[str, Any]:
    inherited: dict[str, Any] = dict(earlier.role_names)
    inherited["categorical"] = [f.name for f in earlier.schema.features if f.categorical]
    # A choice that leaves the same features must also leave them in the same order.
    names, chosen = earlier.schema.names, _as_names(columns["features"])
    ignored = _as_names(columns["ignore"])
    if chosen is not None and sorted(chosen) == sorted(names):
        columns = columns | {"features": None}
    elif columns["features"] is None and ignored is not None and set(names).isdisjoint(ignored):
        columns = columns | {"ignore": None}
    if columns["ignore"] is None:
        inherited["features"] = names
    return {
        name: inherited.get(name) if value is None else value for name, value in columns.items()
    }


def _require_same_features(train: Dataset, earlier: Model) -> None:
    own, theirs = train._binning.schema, earlier.schema
    if own.names != theirs.names or own.array_width != theirs.array_width:
        raise DataError(f"init_model has the features {some(theirs.names)}, not {some(own.names)}.")
    for new, old in zip(own.features, theirs.features, strict=True):
        if new != old and "empty" not in (new.kind, old.kind):
            raise DataError(
                f"Column {new.name!r} is not of the kind that init_model was fitted on. "
                "Pass it as it was then."
            )
    if earlier.has_offset and train._roles.offsets is None:
        raise DataError("init_model was fitted with an offset, so this fit needs offset= too.")


def training_data(
    data: Any,
    columns: dict[str, Any],
    params: dict[str, Any],
    earlier: Model | None = None,
    *,
    allows_copies: bool = False,
) -> tuple[Dataset, Source | None]:
    if isinstance(data, Dataset):
        if given := [name for name, value in columns.items() if value is not None]:
            raise ParameterError(
                f"With a Dataset, {given[0]}= goes to the Dataset and not to fit()."
            )
        return data, None
    max_bin = params["max_bin"]
    if max_bin == "auto":
        max_bin = earlier.params["max_bin"] if earlier else None
    columns = _inherit_columns(columns, earlier) if earlier else columns
    return Dataset._with_source(
        data,
        columns,
        max_bin,
        None,
        params["n_jobs"],
        params["verbose"],
        keeps_codes=params.get("target_statistics", "none") != "none",
        allows_copies=allows_copies,
    )


def split_valid(valid: Any) -> tuple[Any, Any]:
    """Its table, and its target if that is given."""
    if isinstance(valid, list) and len(valid) == 1 and isinstance(valid[0], tuple):
        valid = valid[0]
    data, target = valid if isinstance(valid, tuple) and len(valid) == 2 else (valid, None)
    return (valid, None) if isinstance(target, os.PathLike) else (data, target)  # two files


def _validation_data(
    valid: Any, train: Dataset, params: dict[str, Any]
) -> tuple[Dataset | None, Source | None]:
    if isinstance(valid, Dataset) and valid._binning is not train._binning:
        raise DataError(
            "valid= was not binned as the training data was. "
            "Make it with Dataset(..., reference=train), or pass its table."
        )
    if valid is None or isinstance(valid, Dataset):
        return valid, None
    data, target = split_valid(valid)
    if target is None and "target" not in train._roles.names:
        raise ParameterError("The target was an array, so valid= must be a (data, target) pair.")
    with errors_in_valid():
        return Dataset._with_source(
            data, {"target": target}, None, train, params["n_jobs"], params["verbose"]
        )


def read_inputs(
    data: Any, columns: dict[str, Any], valid: Any, earlier: Model | None, params: dict[str, Any]
) -> Inputs:
    train, source = training_data(data, columns, params, earlier)
    if earlier:
        _require_same_features(train, earlier)
    valid, valid_source = _validation_data(valid, train, params)
    if valid is not None and (valid._roles.offsets is None) != (train._roles.offsets is None):
        raise DataError(
            "Either both the training data and valid= have an offset, or neither. "
            "Name its column, or pass valid=Dataset(..., offset=..., reference=train)."
        )
    if not earlier:
        return Inputs(train, valid)
    sources = {
        own: table for own, table in ((train, source), (valid, valid_source)) if table is not None
    }
    return Inputs(train, valid, earlier, earlier.classes, sources)


def listed_callbacks(callbacks: Any) -> list[Any]:
    if callbacks is None:
        return []
    listed = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    if not all(map(callable, listed)):
        raise ParameterError("callbacks= takes functions, each called as f(round, metrics).")
    return listed
