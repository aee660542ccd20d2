"""Arrow sources that are not in memory: pyarrow Datasets and one-shot streams."""

import contextlib
import functools
import json
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from boostcore._data.columns import Column
from boostcore._data.sources.base import Batch, Source, batch_rows, column_types
from boostcore._wording import first_line
from boostcore.errors import DataError

ENOUGH_ROWS = 1 << 16


@contextlib.contextmanager
def reading(subject: str) -> Iterator[None]:
    """Names what was being read in any error from Arrow or the operating system."""
    try:
        yield
    except MemoryError:
        raise
    except (OSError, pa.ArrowException, UnicodeError, json.JSONDecodeError) as error:
        raise DataError(f"Cannot read {subject}: {first_line(error)}") from error


def regroup(batches: Iterable[pa.RecordBatch], names: Sequence[str]) -> Iterator[Batch]:
    """Joins small batches, since each costs some calls per column."""
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        waiting.append(batch.select(names))
        rows += batch.num_rows
        if rows >= min(batch_rows(len(names)), ENOUGH_ROWS):
            yield rows, pa.Table.from_batches(waiting).columns
            waiting, rows = [], 0
    if rows:
        yield rows, pa.Table.from_batches(waiting).columns


class DatasetSource(Source):
    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.types = column_types(dataset.schema)

    @functools.cached_property
    def row_count(self) -> int:
        with reading("the dataset"):
            return int(self._dataset.count_rows())

    def read(self, names: Sequence[str]) -> list[Column]:
        with reading("the dataset"):
            return list(self._dataset.to_table(columns=list(names)).columns)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        with reading("the dataset"):
            stream = self._dataset.to_batches(
                columns=list(names),
                batch_size=batch_rows(len(names)),
                batch_readahead=2,
                fragment_readahead=1,
            )
            yield from regroup(stream, names)


class StreamSource(Source):
    """Streams once. Whole columns come from a temporary file with a stretch for each of them."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self._reader = reader
        self.types = column_types(reader.schema)
        self._stretches: dict[str, list[tuple[int, int]]] = {name: [] for name in self.types}
        self._spooled_rows: list[int] | None = None

    def _spool(self) -> list[int]:
        """The rows of each stretch."""
        if self._spooled_rows is None:
            batches = self.batches(list(self.types))
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            row_counts = []
            for rows, columns in batches:
                row_counts.append(rows)
                for name, column in zip(self.types, columns, strict=True):
                    self._write(name, pa.table({name: column}))
            self._spooled_rows = row_counts
        return self._spooled_rows

    def _write(self, name: str, table: pa.Table) -> None:
        start = self._file.tell()
        with pa.ipc.new_stream(self._file, table.schema) as writer:
            writer.write_table(table)
        self._stretches[name].append((start, self._file.tell() - start))

    def _read_back(self, name: str, stretches: slice) -> Column:
        chunks = []
        for start, size in self._stretches[name][stretches]:
            self._file.seek(start)
            chunks += pa.ipc.open_stream(self._file.read(size)).read_all().column(0).chunks
        return pa.chunked_array(chunks, self.types[name])

    @property
    def row_count(self) -> int:
        return sum(self._spool())

    def read(self, names: Sequence[str]) -> list[Column]:
        self._spool()
        return [self._read_back(name, slice(None)) for name in names]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        if self._spooled_rows is not None:
            for index, rows in enumerate(self._spooled_rows):
                yield rows, [self._read_back(name, slice(index, index + 1)) for name in names]
            return
        with reading("the Arrow stream"):
            yield from regroup(self._reader, names)
