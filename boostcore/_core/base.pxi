# Checks, signals, memory, threads and the choice of instruction set.

MAX_ROWS = c.BC_MAX_ROWS
MAX_BINS = c.BC_MAX_BINS
MAX_THREADS = c.BC_MAX_THREADS


cdef inline int require(bint condition, str problem) except -1:
    if not condition:
        raise ValueError(problem)
    return 0


cdef inline int check(c.bc_status status) except -1:
    # Where a call can be interrupted or has a team, `raise_pending` and `check_peers` come first.
    if status != c.BC_OK:
        raise MemoryError
    return 0


cdef inline void *allocated(void *pointer) except NULL:
    if pointer == NULL:
        raise MemoryError
    return pointer


cdef extern from "Python.h":
    # Declared as never failing, so that a signal handler's exception stays pending.
    int run_signal_handlers "PyErr_CheckSignals"() noexcept
    void *pending_error "PyErr_Occurred"() noexcept


cdef int check_signals() noexcept with gil:
    return run_signal_handlers()


cdef int raise_pending() except? -1:
    return -1 if pending_error() else 0


@cython.final
cdef class Scratch:
    """C memory that lasts as long as this object."""

    cdef c.bc_arena arena

    cdef void *take(self, int64_t count, size_t size) except NULL:
        return allocated(c.bc_arena_take(&self.arena, count, size))

    def __dealloc__(self):
        c.bc_arena_free(&self.arena)


@cython.final
cdef class Pool:
    cdef c.bc_pool *pool

    def __cinit__(self, int threads):
        self.pool = <c.bc_pool *>allocated(c.bc_pool_create(threads))

    @property
    def threads(self):
        return c.bc_pool_size(self.pool)

    def __dealloc__(self):
        c.bc_pool_destroy(self.pool)


def kernel_tables():
    cdef int index = 0
    tables = {}
    while c.bc_supported_kernels(index) != NULL:
        tables[c.bc_supported_kernels(index).name.decode()] = <size_t>c.bc_supported_kernels(index)
        index += 1
    return tables


def use_kernels(str name):
    c.bc_kernels = <const c.bc_kernel_table *><size_t>kernel_tables()[name]


def kernels_in_use():
    return c.bc_kernels.name.decode()
