"""One CSV file as a typed table. DuckDB's types are taken wherever they involve no guess."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa

from boostcore._data.misread import MISSING
from boostcore._data.sources.base import batch_rows, refuse_duplicates
from boostcore._data.sources.csv_text import CsvText, quoted
from boostcore._data.sources.paths import Location

EMPTY = "NULL"
TYPES = {
    "BOOLEAN": pa.bool_(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "DATE": pa.date32(),
    "TIME": pa.time64("us"),
    "TIMESTAMP": pa.timestamp("us"),
    "TIMESTAMP WITH TIME ZONE": pa.timestamp("us", "UTC"),
    "VARCHAR": pa.string(),
    EMPTY: pa.null(),
}

# DuckDB would also read yes as true, 0x1F as 31 and 01/02/03 as some date. Those stay text.
_YEAR_FIRST = r"\d{4}[-/].*"
SPELLINGS = {
    "BOOLEAN": "(?i)true|false",
    "BIGINT": r"-?(0|[1-9]\d*)",
    "DATE": _YEAR_FIRST,
    "TIMESTAMP": _YEAR_FIRST,
    "TIMESTAMP WITH TIME ZONE": _YEAR_FIRST,
}
# It gives up on booleans with spaces around them, and on numbers such as +1 and inf.
NOT_TEXT = {
    "BOOLEAN": SPELLINGS["BOOLEAN"],
    "DOUBLE": r"(?i)[-+]?(inf|infinity|nan|(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?)",
}
_MAYBE_THOUSANDS = r"0|-?[1-9]\d{0,2}(\.\d{3})?"
FEWEST_SUMMED = 5


def _value(position: int) -> str:
    return f"CASE WHEN c{position} NOT IN ({', '.join(map(quoted, MISSING))}) THEN c{position} END"


def _all_match(position: int, pattern: str) -> str:
    return f"bool_and(regexp_full_match({_value(position)}, {quoted(pattern)}))"


def _checked_type(position: int, seen: str) -> str:
    """An SQL expression for the type to read a column as, given the one that DuckDB sees."""
    if seen == "VARCHAR":
        spellings = NOT_TEXT
    elif seen in SPELLINGS:
        spellings = {seen: SPELLINGS[seen]}
    else:
        return quoted(seen if seen in TYPES else "VARCHAR")
    cases = [f"WHEN count({_value(position)}) = 0 THEN {quoted(EMPTY)}"]
    cases += [f"WHEN {_all_match(position, p)} THEN {quoted(t)}" for t, p in spellings.items()]
    return f"CASE {' '.join(cases)} ELSE 'VARCHAR' END"


class CsvFile:
    def __init__(self, location: Location, text: Collection[str]) -> None:
        self._text = CsvText(location)
        names = self._text.names
        refuse_duplicates(filter(None, names), f" in {location.path!r}")
        self._positions = {name: position for position, name in enumerate(names) if name}
        with self._text.database() as database:
            seen = self._text.parse(database, MISSING)
            self._row_count, *filled = self._select(database, ["count(*)", "count(COLUMNS(*))"])
            self._refuse_unnamed(filled)
            self._sql_types = self._confirm(database, seen)
            self._refuse_totals(database)
            self.keep_as_text(text)
            if self._text.separator == ";":
                self._refuse_thousands_points(database)

    def _select(self, database: Any, expressions: Sequence[str], rows: str = "") -> Sequence[Any]:
        if not expressions:
            return []
        query = f"SELECT {', '.join(expressions)} FROM {self._text.cells} {rows}"
        return database.sql(query).fetchall()[0]  # type: ignore[no-any-return]

    def _of_type(self, *sql_types: str) -> dict[str, int]:
        return {
            name: i for name, i in self._positions.items() if self._sql_types[name] in sql_types
        }

    def _refuse_unnamed(self, filled: Sequence[int]) -> None:
        """The first column may go unnamed: that is how pandas and R write their index."""
        for position, name in enumerate(self._text.names):
            if position and not name and filled[position]:
                raise self._text.error(
                    f"column {position + 1} has values but no name. The first line must name "
                    "every column, with no title or second header."
                )

    def _confirm(self, database: Any, seen: Sequence[str]) -> dict[str, str]:
        choices = [_checked_type(i, seen[i]) for i in self._positions.values()]
        return dict(zip(self._positions, self._select(database, choices), strict=True))

    def _refuse_totals(self, database: Any) -> None:
        if self._row_count <= FEWEST_SUMMED:
            return
        numeric = self._of_type("BIGINT", "DOUBLE")
        numbers = [f"TRY_CAST(c{position} AS DOUBLE)" for position in numeric.values()]
        last_row = self._select(database, numbers, f"OFFSET {self._row_count - 1}")
        # Numbers of mixed sign, or very few, can add up to the last one by chance.
        sums = [
            f"CASE WHEN min({x}) >= 0 AND count_if({x} > 0) > {FEWEST_SUMMED} THEN sum({x}) END"
            for x in numbers
        ]
        for name, last, total in zip(numeric, last_row, self._select(database, sums), strict=True):
            if last and total and abs(total - 2 * last) < 1e-6 * last:
                raise self._text.error(
                    f"its last row is a row of totals: {last:g} is the sum of column {name!r}. "
                    "Remove that row."
                )

    def _refuse_thousands_points(self, database: Any) -> None:
        """Where semicolons separate fields, 1.234 often means 1234."""
        fractional = self._of_type("DOUBLE")
        examples = [
            f"CASE WHEN {_all_match(i, _MAYBE_THOUSANDS)} "
            f"THEN min(c{i}) FILTER (c{i} LIKE '%.%') END"
            for i in fractional.values()
        ]
        for name, example in zip(fractional, self._select(database, examples), strict=True):
            if example:
                raise self._text.error(
                    f"in column {name!r}, the point in {example!r} could mark decimals or "
                    "thousands. Save it with no thousands marks and with commas between fields."
                )

    def keep_as_text(self, names: Collection[str]) -> None:
        self._sql_types |= {name: "VARCHAR" for name in names if name in self._sql_types}
        self.types = {name: TYPES[sql_type] for name, sql_type in self._sql_types.items()}

    def count_rows(self) -> int:
        return int(self._row_count)

    def _typed(self, name: str) -> str:
        position, sql_type = self._positions[name], self._sql_types[name]
        if sql_type == "VARCHAR":
            return f"c{position}"
        return EMPTY if sql_type == EMPTY else f"CAST({_value(position)} AS {sql_type})"

    def _table(self, batch: pa.RecordBatch, names: Sequence[str]) -> pa.RecordBatch:
        columns = [
            pa.nulls(len(batch)) if self._sql_types[name] == EMPTY else column
            for name, column in zip(names, batch.columns, strict=False)
        ]
        return pa.RecordBatch.from_arrays(columns, names) if names else batch.select([])

    def read(self, names: Sequence[str]) -> pa.Table:
        schema = pa.schema([(name, self.types[name]) for name in names])
        return pa.Table.from_batches(self.batches(names), schema)

    def batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        query = f"SELECT {', '.join(map(self._typed, names)) or 0} FROM {self._text.cells}"
        with self._text.database() as database:
            for batch in database.sql(query).to_arrow_reader(batch_rows(len(names))):
                yield self._table(batch, names)
