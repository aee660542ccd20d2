"""Opens a saved model as the class that saved it."""

import os
from pathlib import Path

from boostcore._model import file_format
from boostcore.booster import Booster
from boostcore.errors import ModelAccessError, ModelFileError, ParameterError


def load(path: str | os.PathLike[str]) -> Booster:
    """Opens a file that `save` wrote. It never runs code from the file."""
    subject = repr(os.fspath(path))
    try:
        with Path(path).expanduser().open("rb") as file:
            # The start alone shows a file that is no model, however large it is.
            content = file.read(len(file_format.MAGIC))
            content += file.read() if content == file_format.MAGIC else b""
    except OSError as error:
        raise ModelAccessError(f"Cannot read {subject}: {error.strerror}") from error
    estimator, model = file_format.from_bytes(content, subject)
    if estimator != Booster.__name__:
        raise ModelFileError(f"{subject} holds a {estimator}, which this boostcore cannot open.")
    try:
        booster = Booster(**model.params)
    except ParameterError as error:
        raise ModelFileError(f"{subject} is malformed: {error}") from error
    model.params.update(booster._checked())  # a parameter that the file lacks has its default
    booster.n_jobs = None  # the training machine's thread count says nothing about this one
    booster._model = model
    return booster
