"""Several files as one table. They may differ in column order and in compatible types."""

import contextlib
import functools
import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa

from boostcore._data.buffers import text_array
from boostcore._data.columns import Column, is_all_missing, kind_of
from boostcore._data.sources.base import Batch, Source
from boostcore._data.sources.formats import ArrowFile, UntypedFile, open_file
from boostcore._data.sources.joining import agreed_type, as_type, chained
from boostcore._data.sources.paths import Location, expand
from boostcore._data.sources.streams import reading, regroup
from boostcore.errors import DataError

KEY_TYPES = (pa.int64(), pa.float64(), pa.date32(), pa.timestamp("us"), pa.bool_())
# As numbers these would lose digits. Months, days and hours are padded to two, so 07 is no id.
ID_KEY = re.compile("0[0-9]{2,}|0[xX].+|[0-9]{20,}")


def _typed_keys(values: list[str | None], as_text: bool) -> pa.Array:
    text = text_array(values)
    as_text = as_text or any(value and ID_KEY.fullmatch(value) for value in values)
    for key_type in () if as_text else KEY_TYPES:
        with contextlib.suppress(pa.ArrowInvalid):
            return text.cast(key_type)
    return text.dictionary_encode()


class FileSource(Source):
    def __init__(self, locations: list[Location], text: Collection[str]) -> None:
        self._paths = [location.path for location in locations]
        self._files = []
        for location in locations:
            with reading(repr(location.path)):
                self._files.append(open_file(location, text))
        self._agree_on_text()
        self.problems: dict[str, str] = {}
        names = dict.fromkeys(name for file in self._files for name in file.types)
        self.types = {name: self._unify(name) for name in names}

        keys = [location.keys for location in locations]
        self._keys = {
            name: _typed_keys([file_keys.get(name) for file_keys in keys], name in text)
            for name in dict.fromkeys(name for file_keys in keys for name in file_keys)
            if name not in self.types
        }
        self.types |= {name: values.type for name, values in self._keys.items()}

    def _agree_on_text(self) -> None:
        """An id with leading zeros in one file makes that column text in every CSV file."""
        csv_files = [file for file in self._files if isinstance(file, UntypedFile)]
        self.is_csv = bool(csv_files)
        if csv_files:
            pairs = (pair for file in self._files for pair in file.types.items())
            text = {name for name, data_type in pairs if kind_of(data_type) == "text"}
            for file in csv_files:
                file.keep_as_text(text)

    def _unify(self, name: str) -> pa.DataType:
        holders = {i: file.types[name] for i, file in enumerate(self._files) if name in file.types}
        found = agreed_type(
            holders,
            lambda i: not is_all_missing(self._read(i, [name])[0]),
            lambda i: repr(self._paths[i]),
        )
        if not isinstance(found, str):
            return found
        self.problems[name] = found
        return pa.binary()

    @functools.cached_property
    def _row_counts(self) -> list[int]:
        counts = []
        for path, file in zip(self._paths, self._files, strict=True):
            with reading(repr(path)):
                counts.append(file.count_rows())
        return counts

    @property
    def row_count(self) -> int:
        return sum(self._row_counts)

    @property
    def expected_rows(self) -> int | None:
        return None if any(isinstance(file, ArrowFile) for file in self._files) else self.row_count

    def _stored(self, index: int, names: Sequence[str]) -> list[str]:
        stored = [name for name in names if name not in self._keys]
        for name in stored:
            if name not in self._files[index].types:
                raise DataError(
                    f"{self._paths[index]!r} has no column {name!r}, though other files do. "
                    "Add it there, or leave it out with ignore=."
                )
        return stored

    def _read(self, index: int, names: Sequence[str]) -> pa.Table:
        with reading(repr(self._paths[index])):
            return self._files[index].read(names)

    def _columns(self, index: int, part: Any, rows: int, names: Sequence[str]) -> list[Column]:
        """The columns of `part`, a table or dict, in their common types and among the keys."""
        columns = []
        for name in names:
            if name in self._keys:
                columns.append(pa.chunked_array([pa.repeat(self._keys[name][index], rows)]))
            elif self._files[index].types[name] == self.types[name]:
                columns.append(part[name])
            elif name in self.problems:
                columns.append(pa.chunked_array([pa.nulls(rows, self.types[name])]))
            else:
                columns.append(as_type(part[name], self.types[name], name))
        return columns

    def read(self, names: Sequence[str]) -> list[Column]:
        parts = [
            self._columns(index, self._read(index, self._stored(index, names)), rows, names)
            for index, rows in enumerate(self._row_counts)
        ]
        return [
            self._join(name, pieces)
            for name, pieces in zip(names, zip(*parts, strict=True), strict=True)
        ]

    def _join(self, name: str, pieces: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
        if len({piece.type for piece in pieces}) > 1:
            pieces = [piece.cast(self.types[name]) for piece in pieces]
        return chained(pieces, pieces[0].type)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for index, file in enumerate(self._files):
            stored = self._stored(index, names)
            with reading(repr(self._paths[index])):
                for rows, columns in regroup(file.batches(stored), stored):
                    part = dict(zip(stored, columns, strict=True))
                    yield rows, self._columns(index, part, rows, names)


def open_files(paths: Sequence[str | os.PathLike[str]], text: Collection[str]) -> FileSource:
    expanded = [expand(path) for path in paths]
    source = FileSource([location for locations, _ in expanded for location in locations], text)
    source.has_known_order = all(is_one_file for _, is_one_file in expanded)
    return source
