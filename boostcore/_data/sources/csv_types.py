"""SQL for the types of a CSV file's columns. DuckDB's are taken wherever they involve no guess."""

import pyarrow as pa

from boostcore._data.sources.csv_database import quoted
from boostcore._data.sources.csv_text import NO_VALUE, CsvText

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
# And a cast drops what its type cannot hold, such as a date's time or a timestamp's zone.
_DAY, _CLOCK = r"\d{4}[-/]\d+[-/]\d+", r"\d+:[\d:.]+"
ZONED = "TIMESTAMP WITH TIME ZONE"
SPELLINGS = {
    "BOOLEAN": "(?i)true|false",
    "BIGINT": r"-?(0|[1-9]\d*)",
    "DATE": _DAY,
    "TIME": _CLOCK,
    "TIMESTAMP": f"{_DAY}([T ]+{_CLOCK})?",
    ZONED: f"{_DAY}.*",
}
# DuckDB gives up on booleans with spaces around them, and on numbers such as +1 and inf.
NOT_TEXT = {
    "BOOLEAN": SPELLINGS["BOOLEAN"],
    "DOUBLE": r"(?i)[-+]?(inf|infinity|nan|(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?)",
}


def is_value(cell: str) -> str:
    return f"trim({cell}) NOT IN ({NO_VALUE})"


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {quoted(pattern)})"


def checked_type(value: str, seen: str) -> str:
    """The type to read a column of values as, given the one that DuckDB sees."""
    if seen == "VARCHAR":
        spellings = NOT_TEXT
    elif seen in SPELLINGS:
        wider = ["TIMESTAMP", ZONED] if seen in ("DATE", "TIMESTAMP") else []
        spellings = {own: SPELLINGS[own] for own in (seen, *wider)}
    else:
        return quoted(seen if seen in TYPES else "VARCHAR")
    cases = [f"WHEN count({value}) = 0 THEN {quoted(EMPTY)}"]
    cases += [f"WHEN bool_and({matches(value, p)}) THEN {quoted(t)}" for t, p in spellings.items()]
    return f"CASE {' '.join(cases)} ELSE 'VARCHAR' END"


def converted(cell: str, sql_type: str, text: CsvText) -> str:
    """Null where it cannot be. Trimming is slow, and so is left for the cells that need it."""
    if sql_type == EMPTY:
        return "NULL"
    if sql_type == "VARCHAR":
        cell = cell if text.is_trimmed else f"nullif(trim({cell}), '')"
        return cell if text.is_composed else f"nfc_normalize({cell})"
    cast = f"TRY_CAST({cell} AS {sql_type})"
    return cast if text.is_trimmed else f"coalesce({cast}, TRY_CAST(trim({cell}) AS {sql_type}))"


def is_unlike(cell: str, result: str, sql_type: str) -> str:
    """Whether a cell tells against a type that other rows suggested. `result` is `converted`."""
    cases = [f"WHEN {result} IS NULL THEN {is_value(cell)}"]
    if sql_type == "BIGINT":  # much quicker than the pattern
        cases += [f"WHEN strlen({cell}) = 1 THEN false WHEN {result}::VARCHAR = {cell} THEN false"]
    if pattern := SPELLINGS.get(sql_type):
        cases += [f"ELSE NOT {matches(f'trim({cell})', pattern)}"]
    return f"CASE {' '.join(cases)} END"
