"""One CSV file as a typed table, parsed once into a temporary Arrow file.

Types are guessed from the first rows and checked on every cell as it is converted. Only a column
that fails is looked at whole.
"""

import itertools
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa

from boostcore._data.buffers import to_numpy
from boostcore._data.sources import csv_types as sql
from boostcore._data.sources.base import batch_rows, refuse_duplicates
from boostcore._data.sources.csv_database import QueryError
from boostcore._data.sources.csv_text import CsvText, open_text
from boostcore._data.sources.paths import Location
from boostcore._data.sources.streams import reading

FIRST_ROWS = 256
MOST_BATCH_ROWS = 1 << 16
FEWEST_SUMMED = 5
_MAYBE_THOUSANDS = r"0|-?[1-9]\d{0,2}(\.\d{3})?"


def _ends_in_total(column: pa.ChunkedArray, last: float) -> bool:
    """Numbers of mixed sign, or very few, can add up to the last one by chance."""
    excess, summed, tolerance = -2.0 * last, 0, 1e-6 * last
    for chunk in column.iterchunks():
        numbers = to_numpy(chunk, 0)
        with np.errstate(all="ignore"):
            excess += numbers.sum(dtype=float)
        if excess > tolerance or (numbers < 0).any():
            return False
        summed += int(np.count_nonzero(numbers))
    return abs(excess) < tolerance and summed > FEWEST_SUMMED


class _Parser:
    def __init__(self, source: CsvText, text: Collection[str]) -> None:
        self._text = source
        self._positions = {name: position for position, name in enumerate(source.names) if name}
        self._sql_types = ["VARCHAR"] * len(source.names)
        self._infer([i for name, i in self._positions.items() if name not in text], FIRST_ROWS)
        source.start_threads()
        if doubtful := self._convert():
            self._infer(doubtful, None)
            if doubtful := self._convert():
                for position in doubtful:
                    self._sql_types[position] = "VARCHAR"
                self._convert()
        self._refuse_unnamed()
        self._refuse_totals()
        if source.separator == ";":
            self._refuse_thousands_points()

    def named_columns(self) -> pa.Table:
        named = self._table.select(list(self._positions.values()))
        return named.rename_columns(list(self._positions)) if self._positions else named

    def _infer(self, positions: list[int], rows: int | None) -> None:
        if not positions:
            return
        seen, values = self._text.sniff(positions, rows)
        choices = [sql.checked_type(f"c{i}", own) for i, own in zip(positions, seen, strict=True)]
        for position, sql_type in zip(positions, self._text.select(choices, values), strict=True):
            self._sql_types[position] = sql_type

    def _convert(self) -> list[int]:
        """Fills the Arrow file, and lists the columns that have a cell unlike their type."""
        try:  # the reader is quicker at floats than a cast is, but stops at any word, even NA
            return self._write(set(self._of_type("DOUBLE").values()))
        except QueryError as error:
            if not str(error).startswith("Conversion Error"):
                raise
        return self._write(set())

    def _write(self, floats: set[int]) -> list[int]:
        types = dict(enumerate(self._sql_types))
        cast = {i: own for i, own in types.items() if i not in floats}
        checked = [i for i, own in cast.items() if own != "VARCHAR"]
        results = {i: f"c{i}" for i in types}
        results |= {i: sql.converted(f"c{i}", own, self._text) for i, own in cast.items()}
        named = ", ".join(f"{result} AS v{i}" for i, result in results.items())
        flags = ", ".join(sql.is_unlike(f"c{i}", f"v{i}", types[i]) for i in checked)
        cells = self._text.cells(floats=floats)
        query = f"SELECT COLUMNS('^v'), {flags} FROM (SELECT *, {named} FROM {cells})"

        schema = pa.schema([(str(i), sql.TYPES[own]) for i, own in types.items()])
        doubtful: set[int] = set()
        path = self._text.database.folder / "table.arrow"
        path.unlink(missing_ok=True)  # it may be mapped
        rows = min(batch_rows(len(types)), MOST_BATCH_ROWS)
        with pa.ipc.new_file(str(path), schema) as writer:
            for batch in self._text.database.stream(query, rows):
                found = batch.columns
                doubtful.update(
                    itertools.compress(checked, (f.true_count for f in found[len(types) :]))
                )
                columns = [
                    pa.nulls(len(batch)) if own == sql.EMPTY else found[i]
                    for i, own in types.items()
                ]
                writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
        # The mapping outlives the folder.
        self._table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        return sorted(doubtful)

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
            last = self._table[position][-1].as_py()
            if last and _ends_in_total(self._table[position], last):
                raise self._text.error(
                    f"its last row is a row of totals: {last:g} is the sum of column {name!r}. "
                    "Remove that row."
                )

    def _refuse_thousands_points(self) -> None:
        """Where semicolons separate fields, 1.234 often means 1234."""
        suspects = self._of_type("DOUBLE")
        for rows in (FIRST_ROWS, None):
            checks = [
                f"bool_and({sql.matches(f'trim(c{i})', _MAYBE_THOUSANDS)}) "
                f"FILTER ({sql.is_value(f'c{i}')}) IS NOT false"
                for i in suspects.values()
            ]
            alike = self._text.select(checks, self._text.cells(rows))
            suspects = dict(itertools.compress(suspects.items(), alike))
        examples = [f"min(trim(c{i})) FILTER (c{i} LIKE '%.%')" for i in suspects.values()]
        found = self._text.select(examples, self._text.cells())
        for name, example in zip(suspects, found, strict=True):
            if example:
                raise self._text.error(
                    f"in column {name!r}, the point in {example!r} could mark decimals or "
                    "thousands. Save it with no thousands marks and with commas between fields."
                )


class CsvFile:
    def __init__(self, location: Location, text: Collection[str]) -> None:
        self._location = location
        self._load(text)

    def _load(self, text: Collection[str]) -> None:
        with open_text(self._location) as source:
            refuse_duplicates(filter(None, source.names), f" in {self._location.path!r}")
            try:
                self._table = _Parser(source, text).named_columns()
            except QueryError:  # a buffer may have begun inside quotes, at what looks like a row
                source.use_largest_buffers()
                self._table = _Parser(source, text).named_columns()
        self.types = dict(zip(self._table.column_names, self._table.schema.types, strict=True))

    def keep_as_text(self, names: Collection[str]) -> None:
        text = {name for name, own in self.types.items() if own == pa.string()}
        if any(name in names and name not in text for name in self.types):
            with reading(repr(self._location.path)):
                self._load({*text, *names})

    def count_rows(self) -> int:
        return len(self._table)

    def read(self, names: Sequence[str]) -> pa.Table:
        return self._table.select(names)

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        yield from self.read(names).to_batches()
