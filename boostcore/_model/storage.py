"""Model files on disk."""

import os
from pathlib import Path

from boostcore._files import replace_atomically
from boostcore._model import file_format
from boostcore._model.model import Model
from boostcore.errors import ModelAccessError


def read(path: str | os.PathLike[str]) -> Model:
    subject = repr(os.fspath(path))
    try:
        with Path(path).expanduser().open("rb") as file:
            # The start alone shows a file that is no model, however large it is.
            content = file.read(len(file_format.MAGIC))
            content += file.read() if content == file_format.MAGIC else b""
    except OSError as error:
        raise ModelAccessError(f"Cannot read {subject}: {error.strerror}") from error
    return file_format.from_bytes(content, subject)


def write(path: str | os.PathLike[str], content: bytes) -> None:
    """If this fails, an earlier file at `path` is left whole."""
    try:
        with replace_atomically(path) as file:
            file.write(content)
    except OSError as error:
        reason = error.strerror or error
        raise ModelAccessError(f"Cannot write {os.fspath(path)!r}: {reason}") from error
