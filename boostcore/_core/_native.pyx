# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
# cython: auto_pickle=False
"""Owns the C core's objects, checks what it is given, and releases the GIL around its work.

It is one module because the parts share one table of kernels. _native.pyi documents it.
"""

cimport cython
from cpython.buffer cimport (
    PyBUF_SIMPLE, PyBUF_STRIDED_RO, PyBUF_WRITE, PyBuffer_Release, PyObject_GetBuffer
)
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.string cimport memset
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from boostcore._core cimport c

import numpy as np

include "base.pxi"
include "peers.pxi"
include "numeric.pxi"
include "loss.pxi"
include "data.pxi"
include "predict.pxi"
include "array.pxi"
include "train.pxi"
include "direct.pxi"
include "greedy.pxi"
include "explain.pxi"
