"""Writes predictions: whole or not at all, and never over an input."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.fs
import pyarrow.parquet

from boostcore._data.buffers import text_array
from boostcore._data.columns import kind_of
from boostcore._data.sources.paths import expand
from boostcore._files import replace_atomically
from boostcore._model.storage import located
from boostcore._wording import first_line
from boostcore.errors import BoostcoreError, DataError, ParameterError

Writer = Callable[[BinaryIO, pa.Table, Iterable[pa.Table]], None]

_FORMULA = r"^(\s*[-=+@]|[\t\r\n])"
_SIGNED_NUMBER = r"^[-+][0-9]+(\.[0-9]+)?$"


def _inert(text: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, even in quotes, unless ' leads it."""
    marked = pc.replace_substring_regex(text, _FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(text, _SIGNED_NUMBER), text, marked)


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = kind_of(column.type)
        if kind is None:
            raise DataError(f"CSV cannot hold column {name!r} of {column.type}. Write Parquet.")
        columns.append(_inert(column.cast(pa.large_string())) if kind == "text" else column)
    return pa.table(columns, _inert(text_array(table.column_names)).to_pylist())


def _write_csv(file: BinaryIO, first: pa.Table, others: Iterable[pa.Table]) -> None:
    with pyarrow.csv.CSVWriter(file, _for_spreadsheets(first[:0]).schema) as writer:
        for table in chain([first], others):
            writer.write_table(_for_spreadsheets(table))


def _write_parquet(file: BinaryIO, first: pa.Table, others: Iterable[pa.Table]) -> None:
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], others):
            writer.write_table(table)


WRITERS: dict[str, Writer] = {".parquet": _write_parquet, ".csv": _write_csv}


def writer_for(path: str) -> Writer:
    if writer := WRITERS.get(Path(path).suffix.lower()):
        return writer
    raise ParameterError(f"The output's name must end in {' or '.join(WRITERS)}, unlike {path!r}.")


def require_writable(path: str, inputs: Iterable[str]) -> None:
    """Checked first, so that no work is lost to a mistyped name."""
    destination = located(path).resolve()
    if destination.is_dir():
        raise ParameterError(f"The output {path!r} is a folder. Name a file.")
    if not destination.parent.is_dir() or not os.access(destination.parent, os.W_OK):
        raise ParameterError(f"Cannot write {path!r}: its folder is absent or read-only.")
    if not destination.exists():
        return
    for location in chain.from_iterable(expand(given)[0] for given in inputs):
        is_local = isinstance(location.system, pyarrow.fs.LocalFileSystem)
        if is_local and destination.samefile(location.path):
            raise ParameterError(f"The output {path!r} is also an input. Choose another name.")


def write_tables(tables: Iterator[pa.Table], path: str, writer: Writer) -> dict[str, Any]:
    """Gives the row count and the column names."""
    first = next(tables)
    rows = first.num_rows

    def others() -> Iterator[pa.Table]:
        nonlocal rows
        for table in tables:
            rows += table.num_rows
            yield table

    try:
        with replace_atomically(path) as file:
            writer(file, first, others())
    except OSError as error:
        reason = error.strerror or first_line(error)
        raise BoostcoreError(f"Cannot write {path!r}: {reason}") from error
    return {"rows": rows, "columns": first.column_names}
