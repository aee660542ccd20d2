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


def _without_empty_tail(lines: Iterable[str]) -> Iterator[str]:
    """Spreadsheets save once-used rows below the data as bare separators."""
    waiting: list[str] = []
    for line in lines:
        if not line.strip(",;|\t \n"):
            waiting.append(line if line.strip(" \n") else "\n")
            continue
        yield from waiting
        waiting.clear()
        yield line


class CsvText:
    """Works on a copy in a private folder, which is all that DuckDB is allowed to reach."""

    def __init__(self, location: Location) -> None:
        self._subject = repr(location.path)
        self._folder = Path(tempfile.mkdtemp(prefix="boostcore-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._copy, header = self._folder / "table.csv", self._folder / "header.csv"
        self._stored = quoted(self._folder / "cells.parquet")
        self.cells = f"read_parquet({self._stored}, hive_partitioning = false)"
        self._blank_lines = self._decode(location, header)
        with self.database() as database:
            # From the header alone, so that one ragged row is reported and not explained away.
            options = f"{quoted(header)}, header = false, skip = 0, all_varchar = true, {DIALECT}"
            self.separator = database.sql(f"SELECT Delimiter FROM sniff_csv({options})").fetchall()[
                0
            ][0]
            query = f"FROM read_csv({options}, hive_partitioning = false)"
            names = database.sql(query).fetchall()[0]
        self.names: list[str] = [(name or "").strip() for name in names]

    def error(self, problem: str) -> DataError:
        return DataError(f"Cannot read {self._subject}: {problem}")

    def _decode(self, location: Location, header: Path) -> int:
        """Writes the copy and its header alone, and counts the blank lines above that."""
        try:
            with (
                io.TextIOWrapper(
                    location.system.open_input_stream(location.path), "utf-8-sig"
                ) as text,
                self._copy.open("w", encoding="utf-8", newline="") as copy,
            ):
                copy.writelines(_without_empty_tail(text))
        except UnicodeDecodeError as error:
            raise self.error("it is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
        with self._copy.open("rb") as lines:
            blank_lines, first = next(((i, s) for i, s in enumerate(lines) if s != b"\n"), (0, b""))
            if not first:
                raise self.error("it is empty.")
            for _ in range(MOST_HEADER_LINES):
                if first.count(b'"') % 2:  # a name with a line break in it
                    first += lines.readline()
        header.write_bytes(first)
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
            "temp_directory": str(self._folder),
        }
        try:
            with duckdb.connect(config=settings) as database:
                database.execute(
                    f"SET allowed_directories = [{quoted(self._folder)}];"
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

    def parse(self, database: Any, missing: Iterable[str]) -> list[str]:
        """Fills `cells` with columns c0, c1 and so on, and gives the types that DuckDB sees.

        Users' column names never enter a query.
        """
        columns = [f"c{position}" for position in range(len(self.names))]
        options = (
            f"{quoted(self._copy)}, delim = {quoted(self.separator)}, header = true, {DIALECT}, "
            f"skip = {self._blank_lines}, max_line_size = {MOST_LINE_BYTES}"
        )
        as_text = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
        database.execute(
            "COPY (SELECT nullif(nfc_normalize(trim(COLUMNS(*))), '') "
            f"FROM read_csv({options}, columns = {{{as_text}}}, auto_detect = false, "
            f"hive_partitioning = false)) TO {self._stored}"
        )
        nulls = ", ".join(quoted(space + word) for word in ("", *missing) for space in ("", " "))
        (found,) = database.sql(
            f"SELECT Columns FROM sniff_csv({options}, sample_size = -1, nullstr = [{nulls}])"
        ).fetchall()[0]
        self._copy.unlink()
        return [column["type"] for column in found]
