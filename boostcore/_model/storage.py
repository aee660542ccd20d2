"""Model files on disk."""

import os
from pathlib import Path

from boostcore._files import replace_atomically
from boostcore._model import file_format
from boostcore._model.model import Model
from boostcore._wording import with_article
from boostcore.errors import ModelAccessError, ParameterError


def located(path: str | os.PathLike[str]) -> Path:
    """Refuses what cannot name a file."""
    if not isinstance(path, str | os.PathLike):
        raise ParameterError(f"A path is needed, not {with_article(type(path).__name__)}.")
    name = os.fsdecode(path)
    if "\0" in name:
        raise ParameterError(f"The path {name!r} has a null character.")
    try:
        return Path(name).expanduser()
    except RuntimeError as error:
        raise ModelAccessError(f"The path {name!r} starts with an unknown home folder.") from error


def exists(path: str | os.PathLike[str]) -> bool:
    """False too where it cannot be reached, which a write then reports."""
    return os.access(located(path), os.F_OK)


def read_bytes(path: str | os.PathLike[str], start: bytes) -> bytes:
    """The start alone shows a file that is no model, however large it is, so no more is read."""
    location = located(path)
    try:
        with location.open("rb") as file:
            content = file.read(len(start))
            return content + file.read() if content == start else content
    except OSError as error:
        raise ModelAccessError(f"Cannot read {os.fspath(path)!r}: {error.strerror}") from error


def read(path: str | os.PathLike[str]) -> Model:
    return file_format.from_bytes(read_bytes(path, file_format.MAGIC), repr(os.fspath(path)))


def write(path: str | os.PathLike[str], content: bytes) -> None:
    """If this fails, an earlier file at `path` is left whole."""
    location = located(path)
    try:
        with replace_atomically(location) as file:
            file.write(content)
    except OSError as error:
        reason = error.strerror or error
        raise ModelAccessError(f"Cannot write {os.fspath(path)!r}: {reason}") from error
