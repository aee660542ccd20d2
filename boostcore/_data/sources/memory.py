"""Tables that are already in memory. Numbers are read where they lie."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore._data.columns import Column
from boostcore._data.sources.base import (
    Batch,
    Source,
    batch_rows,
    column_types,
    is_index,
    is_instance,
    position_names,
    refuse_duplicates,
)
from boostcore._data.sources.conversion import CONVERSION_ERRORS, to_column, type_of
from boostcore._types import Array
from boostcore._wording import first_line
from boostcore.errors import DataError

# Smaller chunks are quicker to join than to take one at a time.
FEWEST_CHUNK_ROWS = 1 << 14
# What Arrow gets from polars for a column of Python objects.
_ADDRESSES = pa.binary(8)


def _chunk_ends(columns: Sequence[Column]) -> Iterator[int]:
    """Where to cut the rows so that large chunks are read in place."""
    chunked = next((column for column in columns if getattr(column, "num_chunks", 1) > 1), None)
    last = 0
    for end in () if chunked is None else accumulate(map(len, chunked.chunks)):
        if end - last >= FEWEST_CHUNK_ROWS:
            yield (last := end)


class MemorySource(Source):
    is_in_memory = True

    def __init__(self, columns: Mapping[str, Any], row_count: int, *, named: bool = True) -> None:
        self.named = named
        self._row_count = row_count
        self._columns: dict[str, Column] = {}
        self.problems: dict[str, str] = {}
        for name, values in columns.items():
            try:
                self._columns[name] = to_column(values)
            except CONVERSION_ERRORS as error:
                self.problems[name] = (
                    f"holds values of mixed or unknown types ({first_line(error)})"
                )
                self._columns[name] = pa.repeat(b"", row_count)
        self.types = {name: type_of(column) for name, column in self._columns.items()}

    @property
    def row_count(self) -> int:
        return self._row_count

    def read(self, names: Sequence[str]) -> list[Column]:
        return [self._columns[name] for name in names]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        columns, step = self.read(names), 4 * batch_rows(len(names))
        ends = [0, *_chunk_ends(columns), self._row_count]
        if len(ends) == 2 and self._row_count <= step:
            yield self._row_count, columns
            return
        for first, end in pairwise(ends):
            for start in range(first, end, step):
                stop = min(start + step, end)
                yield stop - start, [column[start:stop] for column in columns]


def from_table(table: pa.Table) -> MemorySource:
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return MemorySource(
        {name: columns[name] for name in column_types(table.schema)}, table.num_rows
    )


def from_pandas(frame: Any) -> MemorySource:
    """Column by column, so that an unused one can neither cost a copy nor fail the rest."""
    columns = [(str(name), series) for name, series in frame.items()]
    refuse_duplicates(name for name, _ in columns)
    return MemorySource(dict(columns), len(frame))


def from_polars(frame: Any) -> MemorySource:
    """All at once is quickest, but fails as a whole on a type that Arrow lacks."""
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        source = from_table(pa.RecordBatchReader.from_stream(frame).read_all())
        if _ADDRESSES not in source.types.values():
            return source
    columns = frame.to_dict()
    return MemorySource({name: columns[name] for name in columns if not is_index(name)}, len(frame))


def _length(value: Any) -> int | None:
    """None for a single value."""
    is_column = isinstance(value, Sized) and getattr(value, "ndim", 1) > 0
    return len(value) if is_column and not isinstance(value, str | bytes) else None


def from_mapping(mapping: Mapping[Any, Any]) -> MemorySource:
    """One row of single values, or a column for each name."""
    refuse_duplicates(map(str, mapping))
    lengths = {str(name): _length(value) for name, value in mapping.items()}
    if None in lengths.values():
        return MemorySource({str(name): [value] for name, value in mapping.items()}, 1)
    indexes = [value.index for value in mapping.values() if is_instance(value, "pandas", "Series")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise DataError(
            "The Series have different indexes, so their rows may not line up. "
            "Pass a DataFrame, or their .to_numpy() to go by position."
        )
    if len(set(lengths.values())) > 1:
        short, long = (pick(lengths, key=lambda name: lengths[name] or 0) for pick in (min, max))
        raise DataError(
            f"Column {short!r} has {lengths[short]} values, but {long!r} has {lengths[long]}."
        )
    row_count = next(iter(lengths.values()), 0) or 0
    return MemorySource({str(name): values for name, values in mapping.items()}, row_count)


def _stacked(rows: Sequence[Any]) -> Array:
    first = rows[0] if rows else None
    if isinstance(first, Mapping):
        raise DataError("A list of dicts is not a table. Pass pyarrow.Table.from_pylist(rows).")
    if hasattr(first, "_fields") or is_instance(first, "pandas", "Series"):
        raise DataError(
            "A list of rows goes by position, so the names in these would be ignored. "
            "Pass pandas.DataFrame(rows)."
        )
    try:
        # Through objects, or NumPy would turn the numbers beside any text into text.
        return np.ma.array(rows, object) if np.ma.isMaskedArray(first) else np.array(rows, object)
    except ValueError as error:
        raise DataError(f"The rows differ in shape: {first_line(error)}") from error


def from_array(data: Any) -> MemorySource:
    array = _stacked(data) if isinstance(data, list | tuple) else np.asanyarray(data)
    if array.ndim == 1 and array.dtype.names:
        return from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        found = f"one of shape {array.shape}" if array.ndim else f"a {type(data).__name__}"
        raise DataError(
            f"Expected a table, a path or a 2-D array of rows by columns, but got {found}."
            + (
                " For one row use reshape(1, -1); for one column, reshape(-1, 1)."
                * (array.ndim == 1)
            )
        )
    columns = array.T if np.ma.isMaskedArray(array) else np.asarray(array).T
    names = position_names(len(columns))
    return MemorySource(dict(zip(names, columns, strict=True)), len(array), named=False)
