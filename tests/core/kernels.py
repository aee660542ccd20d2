"""Calls one target's kernels on NumPy arrays, through the core's own declarations."""

import functools
import re
from pathlib import Path

import cffi
import numpy as np

from boostcore._core import _native

SOURCES = Path(__file__).resolve().parents[2] / "csrc"
PADDING = int(re.search(r"BC_PADDING (\d+)", (SOURCES / "base/arena.h").read_text())[1])
GUARD_BYTE = 0xA5


def _declarations(header):
    text = re.sub(r"/\*.*?\*/", "", (SOURCES / header).read_text(), flags=re.S)
    text = re.sub(r"^BC_INLINE[^{]*\{(?:.*\}$|(?s:.*?)^\})", "", text, flags=re.M)
    return re.sub(r"^#.*", "", text, flags=re.M)


ffi = cffi.FFI()
ffi.cdef("struct bc_team;")
ffi.cdef(_declarations("kernels/types.h") + _declarations("kernels/kernels.h"))
constants = ffi.dlopen(None)
KERNEL_NAMES = [name for name, _ in ffi.typeof("bc_kernel_table").fields if name != "name"]


def pointer(array):
    return ffi.NULL if array is None else ffi.cast("void *", array.ctypes.data)


def _plain(value):
    if value is None or isinstance(value, np.ndarray):
        return pointer(value)
    return value.item() if isinstance(value, np.generic) else value


def record(c_type, **fields):
    """A pointer to a new struct. The caller keeps its arrays alive."""
    return ffi.new(f"{c_type} *", {name: _plain(value) for name, value in fields.items()})


def planes(sums):
    """From an array of 3 x bins, or None."""
    return [pointer(plane) for plane in ([None] * 3 if sums is None else sums)]


class Kernels:
    def __init__(self, target, rng):
        self._table = ffi.cast("bc_kernel_table *", _native.kernel_tables()[target])
        self._rng, self._guards = rng, []
        self.called = set()

    def __getattr__(self, name):
        return functools.partial(self._call, name)

    def _call(self, name, *arguments):
        self.called.add(name)
        result = getattr(self._table, name)(*map(_plain, arguments))
        for guard in self._guards:
            assert (guard == GUARD_BYTE).all(), f"{name} wrote outside an array"
        return result

    def place(self, values, dtype=None):
        """A copy at a random offset, between bytes that no kernel may change."""
        values = np.ascontiguousarray(values, dtype)
        start = int(self._rng.integers(8, 72)) * values.itemsize
        end = start + values.nbytes
        memory = np.full(end + PADDING, GUARD_BYTE, np.uint8)
        self._guards += [memory[:start], memory[end:]]
        placed = memory[start:end].view(values.dtype).reshape(values.shape)
        placed[...] = values
        return placed

    def zeros(self, shape, dtype=np.float64):
        return self.place(np.zeros(shape, dtype))
