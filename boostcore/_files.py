"""Writing a file so that it is either complete or left as it was."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def replace_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    destination = Path(path).expanduser().resolve()  # a link keeps pointing at the new file
    if destination.exists() and not destination.is_file():
        raise OSError(f"{destination} is not a regular file")
    temporary = destination.with_name(f".boostcore-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(destination, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)
