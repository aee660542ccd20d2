"""A CSV file's cells as text, parsed by DuckDB. No row is ever skipped or padded."""

import contextlib
import io
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from boostcore._data.sources.paths import Location
from boostcore._wording import first_line
from boostcore.errors import DataError

# Left to itself, DuckDB may take an apostrophe for a quote, or a row that starts with # for a note.
DIALECT = """quote = '"', escape = '"', comment = ''"""
MOST_HEADER_LINES = 1000
MOST_LINE_BYTES = 1 << 24
# Threads share a file by buffers, which by default are sixteen times the longest line.
SIZES = f"max_line_size = {MOST_LINE_BYTES}, buffer_size = {MOST_LINE_BYTES}"
BLOCK_CHARACTERS = 1 << 18


def quoted(text: object) -> str:
    """An SQL string. Bound parameters would do, but DuckDB imports pandas to read them."""
    return "'" + str(text).replace("'", "''") + "'"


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


def _without_empty_tail(blocks: Iterable[str]) -> Iterator[str]:
    """Spreadsheets save once-used rows below the data as bare separators."""
    waiting = ""
    for block in blocks:
        if content := block.rstrip(",;|\t \n"):
            yield waiting
            yield content
            waiting = ""
        waiting += block[len(content) :]
    last_row, line_end, _ = waiting.partition("\n")
    yield last_row + line_end


def _blocks(text: io.TextIOWrapper) -> Iterator[str]:
    """Whole lines, of which those with only spaces are emptied."""
    while block := text.read(BLOCK_CHARACTERS) + text.readline():
        has_spaces = " " in block and (" \n" in block or block.endswith(" "))
        yield re.sub(r"(?m)^ +$", "", block) if has_spaces else block


class CsvText:
    """Works on a copy in a private folder, which is all that DuckDB is allowed to reach."""

    def __init__(self, location: Location) -> None:
        self._subject = repr(location.path)
        self.folder = Path(tempfile.mkdtemp(prefix="boostcore-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._copy, self._header = self.folder / "table.csv", self.folder / "header.csv"
        self._blank_lines = self._decode(location)
        self.separator = ""
        self.names: list[str] = []

    def error(self, problem: str) -> DataError:
        return DataError(f"Cannot read {self._subject}: {problem}")

    def _decode(self, location: Location) -> int:
        """Writes the copy and its header alone, and counts the blank lines above that."""
        try:
            with (
                io.TextIOWrapper(
                    location.system.open_input_stream(location.path), "utf-8-sig"
                ) as text,
                self._copy.open("w", encoding="utf-8", newline="") as copy,
            ):
                copy.writelines(_without_empty_tail(_blocks(text)))
        except UnicodeDecodeError as error:
            raise self.error("it is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
        with self._copy.open("rb") as lines:
            blank_lines, first = next(((i, s) for i, s in enumerate(lines) if s != b"\n"), (0, b""))
            if not first:
                raise self.error("it is empty.")
            for _ in range(MOST_HEADER_LINES):
                if first.count(b'"') % 2:  # a name with a line break in it
                    first += lines.readline()
        self._header.write_bytes(first)
        return blank_lines

    @contextlib.contextmanager
    def database(self) -> Iterator[Any]:
        try:
            import duckdb
        except ImportError as error:
            raise self.error("CSV needs DuckDB. Run: pip install 'boostcore[csv]'") from error
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(self.folder),
        }
        try:
            with duckdb.connect(config=settings) as database:
                database.execute(
                    f"SET allowed_directories = [{quoted(self.folder)}];"
                    "SET enable_external_access = false; SET enable_progress_bar = false;"
                    "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'"
                )
                yield database
        except duckdb.Error as error:
            raise self.error(_explain(error)) from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB swallows the signal's own exception
                raise KeyboardInterrupt from None
            raise

    def read_header(self, database: Any) -> None:
        """Sets `separator` and `names` from the header alone, so that one ragged row is reported
        and not explained away."""
        options = f"{quoted(self._header)}, header = false, skip = 0, all_varchar = true, {DIALECT}"
        ((self.separator, columns),) = database.sql(
            f"SELECT Delimiter, len(Columns) FROM sniff_csv({options})"
        ).fetchall()
        names = database.sql(f"FROM {self._reader(self._header, columns, 'header = false')}")
        self.names = [(name or "").strip() for name in names.fetchall()[0]]

    def _reader(self, path: Path, columns: int, options: str) -> str:
        as_text = ", ".join(f"c{position}: 'VARCHAR'" for position in range(columns))
        return (
            f"read_csv({quoted(path)}, delim = {quoted(self.separator)}, {DIALECT}, {options}, "
            f"columns = {{{as_text}}}, {SIZES}, auto_detect = false, hive_partitioning = false)"
        )

    def cells(self, rows: int | None = None) -> str:
        """SQL for the first rows, as columns c0, c1 and so on. Users' names never enter a query."""
        options = f"header = true, skip = {self._blank_lines}"
        table = self._reader(self._copy, len(self.names), options)
        return table if rows is None else f"(FROM {table} LIMIT {rows})"

    def sniff(self, database: Any, table: str) -> list[str]:
        """The types that DuckDB sees in all rows of a table of text."""
        path = self.folder / "sniffed.csv"
        database.execute(f"COPY {table} TO {quoted(path)} (HEADER)")
        ((found,),) = database.sql(
            f"SELECT Columns FROM sniff_csv({quoted(path)}, delim = ',', header = true, skip = 0, "
            f"{DIALECT}, {SIZES}, sample_size = -1)"
        ).fetchall()
        path.unlink()
        return [column["type"] for column in found]
