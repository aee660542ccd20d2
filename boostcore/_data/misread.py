"""Refuses text columns that were meant as numbers or dates, and would make useless categories."""

import re

import numpy as np
import pyarrow as pa

from boostcore._data import compute as pc
from boostcore._data.buffers import stored_numbers, text_array, to_arrow
from boostcore._types import Array, Mask
from boostcore.errors import DataError

# What R, spreadsheets and databases write in a CSV file for a missing number or date.
MISSING = ("NA", "#N/A", "NULL", "\\N")

MOSTLY = 0.9
FEWEST_LEVELS = 10
SPREAD_LEVELS = 100

# Python's engine and Arrow's both read these.
_SIGN, _MONEY = "[-+\u2212]", "[$€£¥]"
_DIGITS = "([0-9][0-9.,' \u00a0\u202f]*|[.,][0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = rf"^\s*\(?{_SIGN}?{_MONEY}?\s?{_DIGITS}\s?(%|{_MONEY}|-)?\)?\s*$"
_NUMBER_WITH_UNIT = rf"^{_SIGN}?{_DIGITS} [^0-9 ]{{1,4}}$"
_PLAIN_NUMBER = r"^-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$"
_ID = r"^\s*[-+]?[0-9]+\s*$"
_MONTH = r"[^0-9 ,./-]{3,9}\.?"
_DATE = (
    r"^([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}|[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]"
    rf"|[0-9]{{1,2}}\.?[ -]{_MONTH}[ -][0-9]{{2,4}}|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}})"
    r"([T ,]+[0-9]{1,2}:.*)?$"
)


def _mask(flags: pa.Array) -> Mask:
    return stored_numbers(flags.cast(pa.uint8())).view(bool)


def _matching(levels: pa.Array, pattern: str) -> Mask:
    return _mask(pc.match_substring_regex(levels, pattern))


def _are_values(levels: pa.Array) -> Mask:
    return ~_mask(pc.is_in(levels, text_array(MISSING)))


def _mostly_match(levels: pa.Array, pattern: str) -> bool:
    """Judged on a few levels and in Python, since Arrow compiles its pattern on every call."""
    if len(levels) < FEWEST_LEVELS:
        return False
    if len(levels) > SPREAD_LEVELS:
        levels = levels.take(to_arrow(np.linspace(0, len(levels) - 1, SPREAD_LEVELS, dtype=int)))
    matches = list(map(re.compile(pattern).match, levels.to_pylist()))
    return 1 - matches.count(None) / len(matches) >= MOSTLY


def _first_other(levels: pa.Array, pattern: str) -> str | None:
    others = np.flatnonzero(~_matching(levels, pattern))
    return levels[int(others[0])].as_py() if len(others) else None


def odd_one_out(levels: pa.Array) -> str:
    """The level that best shows why a column is not numbers."""
    values = levels.filter(to_arrow(_are_values(levels)))
    others = (_first_other(values, pattern) for pattern in (_NUMBER, _PLAIN_NUMBER))
    return next(filter(None, others), None) or str(levels[0].as_py())


def _refuse_numbers(levels: pa.Array, subject: str, remedy: str) -> None:
    """Text that is all digits passes, since that is how ids and postcodes are stored."""
    if (word := _first_other(levels, _NUMBER)) is not None:
        problem = f"holds numbers, but also text such as {word!r}"
    elif example := _first_other(levels, _ID):
        example = _first_other(levels, _PLAIN_NUMBER) or example
        problem = f"holds numbers as text, such as {example!r}"
    else:
        return
    raise DataError(f"{subject} {problem}. Convert it to plain numbers, or {remedy}.")


def refuse_numbers_as_text(levels: pa.Array, subject: str, remedy: str) -> None:
    if _mostly_match(levels, _NUMBER):
        _refuse_numbers(levels, subject, remedy)


def refuse_unparsed(levels: pa.Array, rows: Array, subject: str, remedy: str) -> None:
    """For formats with no types, where a column is text only because it could not be parsed."""
    are_values = _are_values(levels)
    levels, rows = levels.filter(to_arrow(are_values)), rows[are_values]

    def fills_most_rows(pattern: str) -> bool:
        return bool(rows[_matching(levels, pattern)].sum() >= MOSTLY * rows.sum() > 0)

    if fills_most_rows(_DATE):
        example = _first_other(levels, _DATE) or levels[0].as_py()
        raise DataError(
            f"{subject} holds dates, but {example!r} cannot be read as one without guessing. "
            f"Write them all as 2024-01-31, or all as 2024-01-31 13:45:00, or {remedy}."
        )
    if fills_most_rows(_NUMBER) or _mostly_match(levels, f"{_NUMBER}|{_NUMBER_WITH_UNIT}"):
        _refuse_numbers(levels, subject, remedy)
