"""A CSV file's cells as text, parsed by DuckDB. No row is ever skipped or padded."""

import contextlib
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.misread import MISSING
from boostcore._data.sources.csv_database import Database, QueryError, private_database, quoted
from boostcore._data.sources.paths import Location
from boostcore._wording import first_line
from boostcore.errors import DataError

# Left to itself, DuckDB may take an apostrophe for a quote, or a row that starts with # for a note.
DIALECT = """quote = '"', escape = '"', comment = ''"""
MOST_HEADER_LINES = 1000
MOST_LINE_BYTES = 1 << 24
# Threads share a file by buffers, which DuckDB would make sixteen times the longest line allowed.
# Each gives a batch of rows, and a batch costs some calls per column.
BUFFER_PER_COLUMN, SMALLEST_BUFFER = 1 << 16, 1 << 20
BLOCK_CHARACTERS = 1 << 18
FIRST_ACCENT = "\u0300".encode()[0]  # composing changes no character before this one
NO_VALUE = ", ".join(map(quoted, ("", *MISSING)))


def _options(path: Path, separator: str, buffer: int) -> str:
    sizes = f"max_line_size = {buffer}, buffer_size = {buffer}"
    return f"{quoted(path)}, delim = {quoted(separator)}, {DIALECT}, {sizes}"


def _reader(options: str, positions: Iterable[int], floats: Collection[int] = ()) -> str:
    columns = ", ".join(f"c{i}: '{'DOUBLE' if i in floats else 'VARCHAR'}'" for i in positions)
    return (
        f"read_csv({options}, columns = {{{columns}}}, "
        "auto_detect = false, hive_partitioning = false)"
    )


def _explain(error: Exception) -> str:
    """DuckDB's message, without its advice on options that are not the user's to set."""
    message = str(error)
    if not (line := re.search(r"CSV Error on Line: (\d+)", message)):
        return first_line(error)
    if counts := re.search(r"^Expected Number of Columns: (\d+) Found: (\d+)", message, re.M):
        more_or_fewer = "more" if int(counts[2]) > int(counts[1]) else "fewer"
        return (
            f"line {line[1]} has {more_or_fewer} fields than the header's {counts[1]}. "
            "The first line must name the columns, and every row must have them all."
        )
    cause = message.partition("\nPossible")[0].strip().rpartition("\n")[2]
    return f"line {line[1]}: {cause[:200]}"


def _without_empty_tail(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Spreadsheets save once-used rows below the data as bare separators."""
    waiting = b""
    for block in blocks:
        if content := block.rstrip(b",;|\t \n"):
            yield waiting
            yield content
            waiting = b""
        waiting += block[len(content) :]
    last_row, line_end, _ = waiting.partition(b"\n")
    yield last_row + line_end


def _unreadable(location: Location, problem: str) -> DataError:
    return DataError(f"Cannot read {location.path!r}: {problem}")


class CsvText:
    """Works on a copy in the database's folder. Users' names never enter a query."""

    def __init__(self, location: Location, database: Database) -> None:
        self._location, self.database = location, database
        self._copy, self._header = database.folder / "table.csv", database.folder / "header.csv"
        self.is_trimmed = self.is_composed = True  # false where some cell might not be
        self._most_row_bytes = 0
        self._blank_lines = self._decode()
        self._read_header()
        # DuckDB may drop a row that does not fit in a buffer, with no error.
        sizes = BUFFER_PER_COLUMN * len(self.names), SMALLEST_BUFFER, 2 * self._most_row_bytes
        self._buffer = min(max(sizes), MOST_LINE_BYTES)

    def error(self, problem: str) -> DataError:
        return _unreadable(self._location, problem)

    def start_threads(self) -> None:
        buffers = self._copy.stat().st_size // self._buffer + 1
        self.database.run(f"SET threads = {min(_core.thread_count(), buffers)}")

    def use_largest_buffers(self) -> None:
        """With `parallel = false` instead, an open quote would silently end the table."""
        self._buffer = MOST_LINE_BYTES

    def _blocks(self, text: io.TextIOWrapper) -> Iterator[bytes]:
        """Whole lines, of which those with only spaces are emptied."""
        quotes = row_bytes = 0
        while block := (text.read(BLOCK_CHARACTERS) + text.readline()).encode():
            if len(block) - block.rfind(b"\n", 0, -1) > MOST_LINE_BYTES:
                raise self.error(f"it has a line of over {MOST_LINE_BYTES >> 20} MiB.")
            # Inside quotes, a row goes on into the next block.
            row_bytes = len(block) + row_bytes * (quotes % 2)
            codes = np.frombuffer(block, np.uint8)
            quotes += int(np.count_nonzero(codes == ord('"')))
            self._most_row_bytes = max(self._most_row_bytes, row_bytes)
            has_spaces, highest = b" " in block, int(codes.max())
            self.is_trimmed &= highest < 128 and not has_spaces
            self.is_composed &= highest < FIRST_ACCENT
            ends_in_spaces = has_spaces and (b" \n" in block or block.endswith(b" "))
            yield re.sub(rb"(?m)^ +$", b"", block) if ends_in_spaces else block

    def _decode(self) -> int:
        """Writes the copy and its header alone, and counts the blank lines above that."""
        try:
            with (
                io.TextIOWrapper(
                    self._location.system.open_input_stream(self._location.path), "utf-8-sig"
                ) as text,
                self._copy.open("wb") as copy,
            ):
                copy.writelines(_without_empty_tail(self._blocks(text)))
        except UnicodeDecodeError as error:
            raise self.error("it is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
        with self._copy.open("rb") as lines:
            blank_lines, first = next(((i, s) for i, s in enumerate(lines) if s != b"\n"), (0, b""))
            if not first:
                raise self.error("it is empty.")
            for _ in range(MOST_HEADER_LINES):
                if not first.count(b'"') % 2:
                    break
                first += lines.readline()  # a name has a line break in it
        self._header.write_bytes(first)
        return blank_lines

    def _read_header(self) -> None:
        """From the header alone, so that one ragged row is reported and not explained away."""
        options = f"{quoted(self._header)}, header = false, skip = 0, all_varchar = true, {DIALECT}"
        ((self.separator, count),) = self.database.run(
            f"SELECT Delimiter, len(Columns) FROM sniff_csv({options})"
        )
        options = _options(self._header, self.separator, MOST_LINE_BYTES)
        names = self.database.run(f"FROM {_reader(f'{options}, header = false', range(count))}")[0]
        self.names = [(name or "").strip() for name in names]

    def cells(self, rows: int | None = None, floats: Collection[int] = ()) -> str:
        """SQL for the first rows, as columns c0, c1 and so on. All but `floats` are text."""
        options = _options(self._copy, self.separator, self._buffer)
        options += f", header = true, skip = {self._blank_lines}"
        table = _reader(options, range(len(self.names)), floats)
        return table if rows is None else f"(FROM {table} LIMIT {rows})"

    def sniff(self, positions: Sequence[int], rows: int | None) -> tuple[list[str], str]:
        """The types that DuckDB sees in the first rows' values, and SQL for those as text."""
        path = self.database.folder / "sniffed.csv"
        path.unlink(missing_ok=True)
        values = ", ".join(f"c{i}" if self.is_trimmed else f"trim(c{i}) AS c{i}" for i in positions)
        self.database.run(f"COPY (SELECT {values} FROM {self.cells(rows)}) TO {quoted(path)}")
        options = _options(path, ",", MOST_LINE_BYTES)
        options += f", header = true, skip = 0, nullstr = [{NO_VALUE}]"
        ((found,),) = self.database.run(
            f"SELECT Columns FROM sniff_csv({options}, sample_size = -1)"
        )
        return [column["type"] for column in found], _reader(options, positions)

    def select(self, expressions: Sequence[str], table: str) -> Sequence[Any]:
        return expressions and self.database.run(f"SELECT {', '.join(expressions)} FROM {table}")[0]


@contextlib.contextmanager
def open_text(location: Location) -> Iterator[CsvText]:
    try:
        import duckdb  # noqa: F401
    except ImportError as error:
        problem = "CSV needs DuckDB. Run: pip install 'boostcore[csv]'"
        raise _unreadable(location, problem) from error
    try:
        with private_database() as database:
            yield CsvText(location, database)
    except QueryError as error:
        raise _unreadable(location, _explain(error)) from error
