"""Arrays as compressed bytes, for the model file."""

import struct

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._types import Array

CHUNK_ITEMS = 1 << 15
# A chunk that would shrink more is stored as it is, so a small file cannot demand much memory.
MOST_SHRINKAGE = 64
LENGTH = struct.Struct("<I")


def pack(array: Array) -> list[bytes]:
    """Each chunk has all its items' first bytes, then all their second ones, and so on."""
    items = np.ascontiguousarray(array).view(np.uint8).reshape(-1, array.itemsize)
    parts = []
    for first in range(0, len(items), CHUNK_ITEMS):
        planes = items[first : first + CHUNK_ITEMS].T.tobytes()
        packed = pa.compress(planes, "zstd", asbytes=True)
        stored = packed if len(packed) < len(planes) <= len(packed) * MOST_SHRINKAGE else planes
        parts += [LENGTH.pack(len(stored)), stored]
    return parts


def unpack(content: memoryview, dtype: np.dtype, count: int) -> tuple[Array, memoryview]:
    """The array, and the content after it. Raises ValueError if it is malformed."""
    if not 0 <= count * dtype.itemsize <= len(content) * MOST_SHRINKAGE:
        raise ValueError("an array's length does not suit the file's")
    items = np.empty((count, dtype.itemsize), np.uint8)
    for first in range(0, count, CHUNK_ITEMS):
        chunk = items[first : first + CHUNK_ITEMS]
        try:
            (length,) = LENGTH.unpack_from(content)
            stored, content = content[LENGTH.size :][:length], content[LENGTH.size + length :]
            planes = stored if length == chunk.size else pa.decompress(stored, chunk.size, "zstd")
        except (OSError, struct.error) as error:
            raise ValueError(f"an array cannot be unpacked: {error}") from error
        _core.interleave(np.frombuffer(planes, np.uint8).reshape(dtype.itemsize, -1), chunk)
    return items.view(dtype).reshape(count), content
