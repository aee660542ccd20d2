"""Dates, times and durations as seconds, the same in any unit or zone."""

import numpy as np
import pyarrow as pa

from boostcore._data import compute as pc
from boostcore._data.buffers import present_rows, to_arrow, to_numpy

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
SECONDS_PER_DAY = 86_400


def to_seconds(column: pa.Array) -> pa.Array:
    """Instants count from 1970 in UTC, and one with no zone is taken to be in UTC."""
    storage = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    ticks = to_numpy(storage, 0).astype(np.int64, copy=False)
    if pa.types.is_date32(column.type):
        seconds = ticks * float(SECONDS_PER_DAY)
    else:
        per_second = TICKS_PER_SECOND["ms" if pa.types.is_date64(column.type) else column.type.unit]
        # Dividing first would round large counts differently in each unit.
        whole, rest = np.divmod(ticks, per_second)
        seconds = whole + rest / per_second
    if column.null_count:
        seconds[~present_rows(column)] = np.nan
    return to_arrow(seconds)


def parse_instants(text: pa.Array) -> pa.Array:
    """ISO 8601 text, each value with or without a zone, as seconds. Raises ArrowInvalid."""
    zoned = pc.match_substring_regex(text, r"[T ]\d.*(Z|[+-]\d\d(:?\d\d)?)$")
    no_text = pa.nulls(1, text.type)[0]
    parts = [(pc.if_else(zoned, text, no_text), "UTC"), (pc.if_else(zoned, no_text, text), None)]
    # Only nanoseconds take nine decimals, but they span too few centuries to use for all.
    unit = "ns" if pc.any(pc.match_substring_regex(text, r"\.\d{7}")).as_py() else "us"
    seconds = [to_seconds(part.cast(pa.timestamp(unit, zone))) for part, zone in parts]
    return pc.if_else(zoned, *seconds)
