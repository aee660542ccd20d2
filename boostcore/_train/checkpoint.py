"""A model file that is rewritten as training goes, and that a later fit resumes from."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boostcore._data.bins import is_levels
from boostcore._data.dataset import Dataset
from boostcore._model import file_format, storage
from boostcore._model.model import Model
from boostcore.errors import DataError, ModelFileError, ParameterError

# These do not change what any round does.
FREE_PARAMETERS = {"n_estimators", "time_limit", "checkpoint", "n_jobs", "verbose"}
# Training runs this many times as long as the last write took, before the next.
WORK_PER_WRITE = 30


def _contents(dataset: Dataset) -> Iterator[Any]:
    binning, roles = dataset._binning, dataset._roles
    yield repr(binning.schema).encode()
    for column, bins in enumerate(binning.bins):
        yield repr(bins.to_pylist()).encode() if is_levels(bins) else bins
        yield dataset._matrix.stored_bytes(column)
    yield from (codes.rows for codes in dataset._codes.values())
    for target in roles.targets:
        yield target.values
        yield repr(target.labels if target.labels is None else target.labels.tolist()).encode()
    for values in (roles.weights, roles.offsets, roles.queries, roles.groups, roles.times):
        yield b"none" if values is None else values


def _data_digest(train: Dataset, valid: Dataset | None, earlier: Model | None) -> str:
    digest = hashlib.sha256()
    for dataset in (train, valid):
        for part in () if dataset is None else _contents(dataset):
            digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    if earlier:
        digest.update(earlier.trees.nodes.tobytes() + earlier.starting_scores.tobytes())
    return digest.hexdigest()


def _describe(value: Any) -> str:
    """A function can only be known again by its name."""
    return json.dumps(
        list(value.items()) if isinstance(value, dict) else value,
        default=lambda function: getattr(function, "__qualname__", type(function).__qualname__),
    )


class Checkpoint:
    def __init__(
        self, params: dict[str, Any], train: Dataset, valid: Dataset | None, earlier: Model | None
    ) -> None:
        self._path = params["checkpoint"]
        self._origin: dict[str, Any] = {
            "data": _data_digest(train, valid, earlier),
            "params": {
                name: _describe(value)
                for name, value in params.items()
                if name not in FREE_PARAMETERS
            },
        }
        self._due = 0.0

    def read(self) -> Model | None:
        if not Path(self._path).expanduser().exists():
            return None
        model = storage.read(self._path)
        origin, remedy = model.progress.get("origin"), "Delete it, or choose another path."
        if not isinstance(origin, dict) or not isinstance(origin.get("params"), dict):
            raise ModelFileError(f"{self._path!r} is a model, but no checkpoint. {remedy}")
        if origin.get("data") != self._origin["data"]:
            raise DataError(f"The checkpoint {self._path!r} is from other data. {remedy}")
        for name, value in self._origin["params"].items():
            if (before := origin["params"].get(name, value)) != value:
                raise ParameterError(
                    f"The checkpoint {self._path!r} has {name}={before}, not {value}. {remedy}"
                )
        return model

    def write(self, model: Callable[[], Model], *, only_if_due: bool) -> None:
        start = time.monotonic()
        if only_if_due and start < self._due:
            return
        made = model()
        made = replace(made, progress=made.progress | {"origin": self._origin})
        storage.write(self._path, file_format.to_bytes(made))
        self._due = start + (WORK_PER_WRITE + 1) * (time.monotonic() - start)
