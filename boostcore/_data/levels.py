"""The levels of a category: which get a bin, and which bin each value has."""

import unicodedata

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data import compute as pc
from boostcore._data.buffers import present_rows, stored_numbers, text_array, to_arrow, to_numpy
from boostcore._data.columns import Column, as_codes, as_numpy, contiguous, value_type
from boostcore._data.team import ALONE, Team
from boostcore._types import Array
from boostcore.errors import DataError

BYTE_LEVELS = 255
# The learner never lists a rarer level in a split, so a long tail of them only costs time.
FEWEST_ROWS = 10
# Whole numbers from here on are not all floats.
INEXACT = 2**53
_PLAIN_TEXT = (pa.string(), pa.large_string())

Counted = tuple[pa.Array, Array]  # sorted values, and the rows of each


def _by_value(entries: pa.Array, entry_rows: Array) -> Counted:
    ranks = pc.call_function("rank", [entries], pc.RankOptions(tiebreaker="dense"))
    places = stored_numbers(ranks).astype(np.intp)
    rows = np.bincount(places, entry_rows)
    entry_at = np.empty(len(rows), np.int64)
    entry_at[places] = np.arange(len(entries))
    occurring = rows > 0
    return pc.call_function("array_take", [entries, to_arrow(entry_at[occurring])]), rows[occurring]


def _joined(first: Counted, second: Counted) -> Counted:
    return _by_value(pa.concat_arrays([first[0], second[0]]), np.append(first[1], second[1]))


def count_levels(codes: pa.DictionaryArray, team: Team = ALONE) -> Counted:
    """The values that occur."""
    entries, indices = codes.dictionary, codes.indices
    numbers = stored_numbers(indices)
    if indices.null_count:
        numbers = numbers[present_rows(indices)]
    entry_rows = np.bincount(numbers.astype(np.intp), minlength=len(entries))
    if entries.null_count:
        entry_rows *= present_rows(entries)
    return team.merged(_by_value(entries, entry_rows), _joined)


def frequent_levels(levels: pa.Array, rows: Array, most_rare: int = BYTE_LEVELS) -> pa.Array:
    """The levels that get their own bin. The others share that of missing and unseen values."""
    if len(levels) <= most_rare:
        return levels
    frequent = np.flatnonzero(rows >= FEWEST_ROWS)
    most_frequent = frequent[np.argsort(-rows[frequent], kind="stable")[: _core.MAX_BINS - 1]]
    return levels.take(to_arrow(np.sort(most_frequent)))


def refuse_inexact(column: Column, subject: str) -> None:
    """Decimals become float64, in which long ids would merge."""
    is_decimal = not isinstance(column, np.ndarray) and pa.types.is_decimal(value_type(column.type))
    if is_decimal and (np.abs(as_numpy(column)) >= INEXACT).any():
        raise DataError(
            f"{subject} holds decimals or 128-bit integers with too many digits to tell apart as "
            "levels or ids. Convert it to text, or to int64 if it fits."
        )


def as_in_csv(levels: pa.Array) -> pa.Array:
    """Trimmed and composed as the CSV reader's text is, unless that spells another level."""
    if levels.type not in _PLAIN_TEXT:
        return levels
    texts = levels.to_pylist()
    known = set(texts)
    # Older releases of Arrow decompose accents when asked to compose them.
    pairs = ((text, unicodedata.normalize("NFC", text.strip())) for text in texts)
    return text_array([text if tidy in known else tidy for text, tidy in pairs])


def _positions(values: Column, levels: pa.Array) -> Column:
    return pc.call_function("index_in", [values], pc.SetLookupOptions(levels))


def code_bins(dictionary: pa.Array, levels: pa.Array) -> Array:
    """Each entry's position among the levels plus one, or 0."""
    if dictionary.type != levels.type:
        dictionary, levels = (part.cast(pa.float64(), safe=False) for part in (dictionary, levels))
    return to_numpy(_positions(dictionary, levels), -1) + 1


def coded(column: Column, levels: pa.Array) -> tuple[pa.Array, Array]:
    """A code for each row, and each code's bin."""
    if getattr(column, "type", None) in _PLAIN_TEXT and levels.type in _PLAIN_TEXT:
        bins = np.arange(1, len(levels) + 1, dtype=np.uint16)
        return contiguous(_positions(column, levels)), bins
    codes = as_codes(column)
    return codes.indices, code_bins(codes.dictionary, levels).astype(np.uint16)
