"""A model file that is rewritten as training goes, and that a later fit resumes from."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from boostcore._model import file_format, storage
from boostcore._model.model import Model
from boostcore.errors import DataError, ModelFileError, ParameterError

# These do not change what any round does.
FREE_PARAMETERS = {"n_estimators", "refit", "time_limit", "checkpoint", "n_jobs", "verbose"}
# Training runs this many times as long as the last write took, before the next.
WORK_PER_WRITE = 30


def _describe(value: Any) -> str:
    """A function can only be known again by its name."""
    return json.dumps(
        list(value.items()) if isinstance(value, dict) else value,
        default=lambda function: getattr(function, "__qualname__", type(function).__qualname__),
    )


class Checkpoint:
    def __init__(self, params: dict[str, Any], data_digest: str) -> None:
        self._path = params["checkpoint"]
        self._origin: dict[str, Any] = {
            "data": data_digest,
            "params": {
                name: _describe(value)
                for name, value in params.items()
                if name not in FREE_PARAMETERS
            },
        }
        self._due = 0.0

    def read(self) -> Model | None:
        if not storage.exists(self._path):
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
