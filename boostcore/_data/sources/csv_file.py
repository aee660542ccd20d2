"""One CSV file as a typed table, parsed once into a temporary Arrow file.

Types are guessed from the first rows and checked on every cell as it is converted. Only a column
that fails is looked at whole.
"""

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostcore._data.buffers import to_numpy
from boostcore._data.sources import csv_types as sql
from boostcore._data.sources.base import batch_rows, refuse_duplicates
from boostcore._data.sources.csv_text import CsvText
from boostcore._data.sources.paths import Location

FIRST_ROWS = 256
FEWEST_SUMMED = 5
_MAYBE_THOUSANDS = r"0|-?[1-9]\d{0,2}(\.\d{3})?"


def _select(database: Any, expressions: Sequence[str], table: str) -> Sequence[Any]:
    if not expressions:
        return []
    row: Sequence[Any] = database.sql(f"SELECT {', '.join(expressions)} FROM {table}").fetchall()[0]
    return row


class CsvFile:
    def __init__(self, location: Location, text: Collection[str]) -> None:
        self._text = CsvText(location)
        with self._text.database() as database:
            self._text.read_header(database)
            names = self._text.names
            refuse_duplicates(filter(None, names), f" in {location.path!r}")
            self._positions = {name: position for position, name in enumerate(names) if name}
            self._sql_types = ["VARCHAR"] * len(names)
            typed = [position for name, position in self._positions.items() if name not in text]
            self._infer(database, typed, FIRST_ROWS)
            if doubtful := self._convert(database):
                self._infer(database, doubtful, None)
                self._convert_as_text(database, self._convert(database))
            self._refuse_unnamed()
            self._refuse_totals()
            if self._text.separator == ";":
                self._refuse_thousands_points(database)

    def _infer(self, database: Any, positions: list[int], rows: int | None) -> None:
        if not positions:
            return
        values = ", ".join(f"{sql.value_of(f'c{i}')} AS c{i}" for i in positions)
        database.execute(
            f"CREATE OR REPLACE TABLE chosen AS SELECT {values} FROM {self._text.cells(rows)}"
        )
        seen = self._text.sniff(database, "chosen")
        choices = [sql.checked_type(f"c{i}", own) for i, own in zip(positions, seen, strict=True)]
        for position, sql_type in zip(positions, _select(database, choices, "chosen"), strict=True):
            self._sql_types[position] = sql_type

    def _convert(self, database: Any) -> list[int]:
        """Fills the Arrow file, and lists the columns that have a cell unlike their type."""
        types = dict(enumerate(self._sql_types))
        results = ", ".join(f"{sql.converted(f'c{i}', own)} AS v{i}" for i, own in types.items())
        flags = ", ".join(sql.is_unlike(f"c{i}", f"v{i}", own) for i, own in types.items())
        query = (
            f"SELECT COLUMNS('^v'), {flags} FROM (SELECT *, {results} FROM {self._text.cells()})"
        )
        schema = pa.schema([(str(i), sql.TYPES[own]) for i, own in types.items()])
        path, doubtful = self._text.folder / "table.arrow", set()
        path.unlink(missing_ok=True)  # columns that were read from it stay as they are
        with pa.ipc.new_file(str(path), schema) as writer:
            for batch in database.sql(query).to_arrow_reader(min(batch_rows(len(types)), 1 << 16)):
                doubtful |= {i for i in types if batch.column(len(types) + i).true_count}
                columns = [
                    pa.nulls(len(batch)) if own == sql.EMPTY else batch.column(i)
                    for i, own in types.items()
                ]
                writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
        self._table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        self.types = {name: schema.types[i] for name, i in self._positions.items()}
        return sorted(doubtful)

    def _convert_as_text(self, database: Any, positions: Collection[int]) -> None:
        for position in positions:
            self._sql_types[position] = "VARCHAR"
        if positions:
            self._convert(database)

    def _of_type(self, *sql_types: str) -> dict[str, int]:
        return {name: i for name, i in self._positions.items() if self._sql_types[i] in sql_types}

    def _refuse_unnamed(self) -> None:
        """The first column may go unnamed: that is how pandas and R write their index."""
        for position, name in enumerate(self._text.names):
            if position and not name and self._table[position].null_count < len(self._table):
                raise self._text.error(
                    f"column {position + 1} has values but no name. The first line must name "
                    "every column, with no title or second header."
                )

    def _refuse_totals(self) -> None:
        if len(self._table) <= FEWEST_SUMMED:
            return
        for name, position in self._of_type("BIGINT", "DOUBLE").items():
            column = self._table[position]
            last = column[-1].as_py()
            if not last or not abs(pc.sum(column).as_py() - 2 * last) < 1e-6 * last:
                continue
            # Numbers of mixed sign, or very few, can add up to the last one by chance.
            numbers = to_numpy(column.combine_chunks(), 0)
            if numbers.min() >= 0 and np.count_nonzero(numbers) > FEWEST_SUMMED:
                raise self._text.error(
                    f"its last row is a row of totals: {last:g} is the sum of column {name!r}. "
                    "Remove that row."
                )

    def _refuse_thousands_points(self, database: Any) -> None:
        """Where semicolons separate fields, 1.234 often means 1234."""
        suspects = self._of_type("DOUBLE")
        for rows in (FIRST_ROWS, None):
            checks = [
                f"bool_and({sql.matches(sql.value_of(f'c{i}'), _MAYBE_THOUSANDS)}) IS NOT false"
                for i in suspects.values()
            ]
            alike = _select(database, checks, self._text.cells(rows))
            suspects = dict(itertools.compress(suspects.items(), alike))
        examples = [f"min(trim(c{i})) FILTER (c{i} LIKE '%.%')" for i in suspects.values()]
        found = _select(database, examples, self._text.cells())
        for name, example in zip(suspects, found, strict=True):
            if example:
                raise self._text.error(
                    f"in column {name!r}, the point in {example!r} could mark decimals or "
                    "thousands. Save it with no thousands marks and with commas between fields."
                )

    def keep_as_text(self, names: Collection[str]) -> None:
        text = self._of_type("VARCHAR")
        if others := [
            i for name, i in self._positions.items() if name in names and name not in text
        ]:
            with self._text.database() as database:
                self._convert_as_text(database, others)

    def count_rows(self) -> int:
        return len(self._table)

    def read(self, names: Sequence[str]) -> pa.Table:
        table = self._table.select([self._positions[name] for name in names])
        return table.rename_columns(list(names)) if names else table

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        yield from self.read(names).to_batches()
