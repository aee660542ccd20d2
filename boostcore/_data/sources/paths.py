"""Expands paths, globs, folders and URLs to files, each with its hive partition keys."""

import errno
import fnmatch
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pyarrow.fs as pafs

from boostcore._data.sources.streams import reading
from boostcore.errors import DataError

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Location:
    system: pafs.FileSystem
    path: str

    @property
    def keys(self) -> dict[str, str | None]:
        """From the unbroken run of key=value folders that ends at the file."""
        keys: dict[str, str | None] = {}
        for folder in reversed(PurePosixPath(self.path).parent.parts):
            key, equals, value = folder.partition("=")
            if not (key and equals):
                break
            keys = {unquote(key): None if value == HIVE_NULL else unquote(value), **keys}
        return keys


def _resolve(path: str) -> tuple[pafs.FileSystem, str]:
    if not re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", path):
        return pafs.LocalFileSystem(), Path(path).expanduser().absolute().as_posix()
    system, inner = pafs.FileSystem.from_uri(path)
    return system, inner


def _is_marker(name: str) -> bool:
    """Writers keep their bookkeeping in names such as _SUCCESS and .part-0.crc."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _children(system: pafs.FileSystem, folder: str) -> list[pafs.FileInfo]:
    entries = system.get_file_info(pafs.FileSelector(folder))
    return [entry for entry in entries if not _is_marker(entry.base_name)]


def _files_under(system: pafs.FileSystem, entry: pafs.FileInfo) -> list[str]:
    if entry.type != pafs.FileType.Directory:
        return [entry.path] if entry.is_file else []
    children = _children(system, entry.path)
    if any(
        child.base_name == "_delta_log"
        for child in system.get_file_info(pafs.FileSelector(entry.path))
    ):
        raise DataError(
            f"{entry.path!r} is a Delta table, whose folder also holds replaced rows. "
            "Pass DeltaTable(path).to_pyarrow_dataset() instead."
        )
    return [path for child in children for path in _files_under(system, child)]


def _matches(system: pafs.FileSystem, entry: pafs.FileInfo, parts: tuple[str, ...]) -> list[str]:
    if not parts:
        return _files_under(system, entry)
    if entry.type != pafs.FileType.Directory:
        return []
    found = _matches(system, entry, parts[1:]) if parts[0] == "**" else []
    for child in _children(system, entry.path):
        if fnmatch.fnmatchcase(child.base_name, parts[0]):
            found += _matches(system, child, parts if parts[0] == "**" else parts[1:])
    return found


def expand(path: str | os.PathLike[str]) -> tuple[list[Location], bool]:
    """The files in sorted order, and whether the path named just that one."""
    text = os.fspath(path)
    if not text:
        raise DataError("The path to the data is empty.")
    with reading(repr(text)):
        system, inner = _resolve(text)
        entry = system.get_file_info(inner)
        if entry.is_file:
            return [Location(system, entry.path)], True
        parts = PurePosixPath(inner).parts
        fixed = len(parts)
        if entry.type == pafs.FileType.NotFound:
            fixed = next((i for i, part in enumerate(parts) if re.search(r"[*?[]", part)), -1)
            if fixed < 0:
                raise FileNotFoundError(os.strerror(errno.ENOENT))
            entry = system.get_file_info(str(PurePosixPath(*parts[:fixed])))
        files = sorted(set(_matches(system, entry, parts[fixed:])))
    if not files:
        raise DataError(f"There are no data files in {text!r}.")
    return [Location(system, file) for file in files], False
