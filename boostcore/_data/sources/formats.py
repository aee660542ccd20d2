"""One data file. Parquet and Arrow IPC are told by their first bytes, and CSV by its name."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa

from boostcore._data.columns import kind_of
from boostcore._data.sources.base import batch_rows, column_types
from boostcore._data.sources.paths import Location
from boostcore.errors import DataError

CSV_NAME = re.compile(r"\.(csv|tsv|txt)(\.(gz|bz2|zst))?$", re.IGNORECASE)
END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


class DataFile(Protocol):
    types: dict[str, pa.DataType]

    def count_rows(self) -> int: ...
    def read(self, names: Sequence[str]) -> pa.Table: ...
    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]: ...


@runtime_checkable
class UntypedFile(Protocol):
    def keep_as_text(self, names: Collection[str]) -> None: ...


class ParquetFile:
    def __init__(self, location: Location) -> None:
        import pyarrow.parquet as pq

        self._location = location
        with pq.ParquetFile(location.path, filesystem=location.system) as file:
            self._metadata = file.metadata
            self.types = column_types(file.schema_arrow)

    def _open(self, names: Sequence[str]) -> Any:
        import pyarrow.parquet as pq

        return pq.ParquetFile(
            self._location.path,
            filesystem=self._location.system,
            metadata=self._metadata,
            read_dictionary=[name for name in names if kind_of(self.types[name]) == "text"],
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def count_rows(self) -> int:
        return int(self._metadata.num_rows)

    def _require_all(self, rows: int) -> None:
        if rows != self.count_rows():
            raise OSError(f"it holds {rows:,} rows, but its footer says {self.count_rows():,}")

    def read(self, names: Sequence[str]) -> pa.Table:
        with self._open(names) as file:
            table = file.read(names)
        self._require_all(table.num_rows)
        table.validate(full=True)  # text that is not UTF-8 would only fail much later
        return table

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        rows = 0
        with self._open(names) as file:
            for batch in file.iter_batches(batch_rows(len(names)), columns=names):
                rows += batch.num_rows
                batch.validate(full=True)
                yield batch
        self._require_all(rows)


class ArrowFile:
    def __init__(self, location: Location, *, is_stream: bool) -> None:
        self._location = location
        self._open = pa.ipc.open_stream if is_stream else pa.ipc.open_file
        with location.system.open_input_file(location.path) as handle:
            self._schema = self._open(handle).schema
            # Cut between two batches, a stream would otherwise pass for a shorter table.
            if is_stream and handle.read_at(8, handle.size() - 8) != END_OF_STREAM:
                raise OSError("the stream has no end marker, so it may have been cut short")
        self.types = column_types(self._schema)

    def count_rows(self) -> int:
        return sum(batch.num_rows for batch in self.batches([]))

    def read(self, names: Sequence[str]) -> pa.Table:
        return pa.Table.from_batches(self.batches(names), pa.schema(map(self._schema.field, names)))

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        # To Arrow, an empty list of fields means all of them.
        fields = sorted(map(self._schema.get_field_index, names)) or [0]
        with self._location.system.open_input_file(self._location.path) as handle:
            reader = self._open(handle, options=pa.ipc.IpcReadOptions(included_fields=fields))
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                reader = map(reader.get_batch, range(reader.num_record_batches))
            for batch in reader:
                batch.validate(full=True)  # Arrow takes a file's offsets on trust
                yield batch.select(names)


def open_file(location: Location, text: Collection[str]) -> DataFile:
    with location.system.open_input_file(location.path) as handle:
        start = handle.read(6)
    if start == b"ARROW1" or start.startswith(b"\xff\xff\xff\xff"):
        return ArrowFile(location, is_stream=start != b"ARROW1")
    if CSV_NAME.search(location.path):
        from boostcore._data.sources.csv_file import CsvFile

        return CsvFile(location, text)
    if start.startswith(b"PAR"):
        return ParquetFile(location)
    raise DataError(
        f"Cannot read {location.path!r}: it is {'not Parquet or Arrow IPC' if start else 'empty'}. "
        "The name of a CSV file must end in .csv, .tsv or .txt."
    )
