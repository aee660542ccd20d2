"""Model files on disk."""

import os
from pathlib import Path

from boostcore._files import replace_atomically
from boostcore._model import file_format
from boostcore._model.model import Model
from boostcore.errors import ModelAccessError


def read_bytes(path: str | os.PathLike[str], start: bytes) -> bytes:
    """The start alone shows a file that is no model, however large it is, so no more is read."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(len(start))
            return content + file.read() if content == start else content
    except OSError as error:
        raise ModelAccessError(f"Cannot read {os.fspath(path)!r}: {error.strerror}") from error


def read(path: str | os.PathLike[str]) -> Model:
    return file_format.from_bytes(read_bytes(path, file_format.MAGIC), repr(os.fspath(path)))


def write(path: str | os.PathLike[str], content: bytes) -> None:
    """If this fails, an earlier file at `path` is left whole."""
    try:
        with replace_atomically(path) as file:
            file.write(content)
    except OSError as error:
        reason = error.strerror or error
        raise ModelAccessError(f"Cannot write {os.fspath(path)!r}: {reason}") from error
