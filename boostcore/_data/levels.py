"""The levels of a category: which get a bin, and which bin each value has."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostcore import _core
from boostcore._types import Array
from boostcore.errors import DataError

BYTE_LEVELS = 255
# The learner never lists a rarer level in a split, so a long tail of them only costs time.
FEWEST_ROWS = 10

_NUMBER = r"^\s*[-+]?[$€£]?\s?(\d[\d.,' \x{a0}\x{202f}]*|[.,]\d+)([eE][-+]?\d+)?\s?[%$€£]?\s*$"


def count_levels(codes: pa.DictionaryArray) -> tuple[pa.Array, Array]:
    """The values that occur, sorted, and the rows of each."""
    indices = codes.indices.drop_null() if codes.indices.null_count else codes.indices
    code_rows = np.bincount(indices.to_numpy().astype(np.intp), minlength=len(codes.dictionary))
    occurring = code_rows > 0
    entries = codes.dictionary.filter(pa.array(occurring))
    levels = pc.unique(entries).drop_null().sort()
    rows = np.bincount(code_bins(entries, levels), code_rows[occurring], len(levels) + 1)
    return levels, rows[1:]


def frequent_levels(levels: pa.Array, rows: Array) -> pa.Array:
    """The levels that get their own bin. The others share that of missing and unseen values."""
    if len(levels) <= BYTE_LEVELS:
        return levels
    frequent = np.flatnonzero(rows >= FEWEST_ROWS)
    most_frequent = frequent[np.argsort(-rows[frequent], kind="stable")[: _core.MAX_BINS - 1]]
    return levels.take(np.sort(most_frequent))


def code_bins(dictionary: pa.Array, levels: pa.Array) -> Array:
    """Each entry's position among the levels plus one, or 0."""
    if dictionary.type != levels.type:
        dictionary, levels = (part.cast(pa.float64(), safe=False) for part in (dictionary, levels))
    return np.asarray(pc.index_in(dictionary, levels).fill_null(-1).to_numpy()) + 1


def refuse_numbers_as_text(levels: pa.Array, subject: str, remedy: str) -> None:
    """Text that is all digits passes, since that is how ids and postcodes are stored."""
    if len(levels) < 10:
        return
    spread = levels.take(np.arange(0, len(levels), 1 + len(levels) // 1000))
    if pc.mean(pc.match_substring_regex(spread, _NUMBER)).as_py() < 0.9:
        return
    words = levels.filter(pc.invert(pc.match_substring_regex(levels, _NUMBER)))
    suspects = words if len(words) else levels.filter(pc.match_substring_regex(levels, r"[.,]"))
    if len(suspects):
        problem = (
            "holds numbers, but also text such as"
            if len(words)
            else "holds numbers as text, such as"
        )
        raise DataError(
            f"{subject} {problem} {suspects[0].as_py()!r}. Convert it to numbers, or {remedy}."
        )
