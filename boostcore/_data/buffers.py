"""Arrays passed between Arrow and NumPy by their buffers.

pyarrow's own conversions import pandas wherever it is installed, and cost more per call.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._types import Array, Mask

_DTYPES = {pa.from_numpy_dtype(dtype).id: dtype for dtype in _core.READABLE_TYPES}


def stored_numbers(array: pa.Array) -> Array:
    """A view of integers or floats, in which a null's slot holds anything."""
    dtype = _DTYPES[array.type.id]
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def present_rows(array: pa.Array) -> Mask:
    if not array.null_count:
        return np.ones(len(array), bool)
    first_byte, first_bit = divmod(array.offset, 8)
    bitmap = np.frombuffer(array.buffers()[0], np.uint8)[first_byte:]
    bits = np.unpackbits(bitmap, count=first_bit + len(array), bitorder="little")
    return bits[first_bit:].view(bool)


def to_numpy(array: pa.Array, null: float = np.nan) -> Array:
    """Integers or floats, with `null` in place of nulls."""
    numbers = stored_numbers(array)
    return np.where(present_rows(array), numbers, null) if array.null_count else numbers


def _bitmap(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_arrow(values: Array, present: Mask | None = None) -> pa.Array:
    """Numbers or booleans, null where not `present`."""
    data = _bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _bitmap(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def text_array(texts: Sequence[str | None]) -> pa.Array:
    encoded = [(text or "").encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    validity = _bitmap(np.array([text is not None for text in texts], bool))
    buffers = [validity, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
