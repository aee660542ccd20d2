"""One Parquet or Arrow IPC file. The format is told by the file's first bytes."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from boostcore._data.columns import kind_of
from boostcore._data.sources.base import batch_rows, column_types
from boostcore._data.sources.paths import Location


class DataFile(Protocol):
    types: dict[str, pa.DataType]

    def count_rows(self) -> int: ...
    def read(self, names: Sequence[str]) -> pa.Table: ...
    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]: ...


class ParquetFile:
    def __init__(self, location: Location) -> None:
        self._location = location
        with pq.ParquetFile(location.path, filesystem=location.system) as file:
            self._metadata = file.metadata
            self.types = column_types(file.schema_arrow)

    def _open(self, names: Sequence[str]) -> pq.ParquetFile:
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

    def read(self, names: Sequence[str]) -> pa.Table:
        with self._open(names) as file:
            return file.read(names)

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with self._open(names) as file:
            yield from file.iter_batches(batch_rows(len(names)), columns=names)


class ArrowFile:
    def __init__(self, location: Location, *, is_stream: bool) -> None:
        self._location = location
        self._open = pa.ipc.open_stream if is_stream else pa.ipc.open_file
        with location.system.open_input_file(location.path) as handle:
            self._schema = self._open(handle).schema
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


def open_file(location: Location) -> DataFile:
    with location.system.open_input_file(location.path) as handle:
        start = handle.read(6)
    if start == b"ARROW1" or start.startswith(b"\xff\xff\xff\xff"):
        return ArrowFile(location, is_stream=start != b"ARROW1")
    return ParquetFile(location)
