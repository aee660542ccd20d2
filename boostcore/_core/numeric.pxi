# Arithmetic and random numbers that give the same bits everywhere.

cdef dict LOSSES = {
    "squared": c.BC_LOSS_SQUARED, "logistic": c.BC_LOSS_LOGISTIC, "softmax": c.BC_LOSS_SOFTMAX
}


cdef const double *start_or_null(const double[::1] values) noexcept:
    if values is None:
        return NULL
    return &values[0]


def exact_sum(const double[::1] values not None, const double[::1] weights=None):
    require(weights is None or weights.shape[0] == values.shape[0], "one weight per value")
    cdef const double *factors = start_or_null(weights)
    cdef double total
    with nogil:
        total = c.bc_kernels.exact_sum(&values[0], factors, values.shape[0])
    return total


def logarithms(const double[::1] values not None):
    result = np.empty(values.shape[0])
    cdef double[::1] out = result
    with nogil:
        c.bc_kernels.logarithms(&values[0], values.shape[0], &out[0])
    return result


def probabilities(const double[:, ::1] scores not None, Pool pool not None):
    result = np.empty((scores.shape[1], scores.shape[0]))
    cdef double[:, ::1] out = result
    with nogil:
        c.bc_probabilities(&scores[0, 0], scores.shape[0], scores.shape[1], &out[0, 0], pool.pool)
    return result


def derive_seed(uint64_t seed, uint64_t counter):
    return c.bc_random(seed, counter)


def random_keys(uint64_t seed, int64_t count):
    result = np.empty(count, np.uint64)
    cdef uint64_t[::1] out = result
    cdef int64_t index
    for index in range(count):
        out[index] = c.bc_random(seed, index)
    return result


def spread_rows(uint64_t seed, int64_t wanted, int64_t row_count):
    require(0 <= row_count <= c.BC_MAX_ROWS, "too many rows")
    result = np.empty(min(wanted, row_count), np.int64)
    cdef int64_t[::1] out = result
    cdef int64_t index
    for index in range(out.shape[0]):
        out[index] = c.bc_spread_row(seed, index, out.shape[0], row_count)
    return result


@cython.final
cdef class Derivatives:
    cdef c.bc_loss_rows rows
    cdef object inputs
    cdef readonly object gradients, hessians

    def __cinit__(
        self,
        str loss,
        const double[:, ::1] scores not None,
        const double[::1] targets not None,
        const double[::1] weights,
        double gradient_unit,
    ):
        require(targets.shape[0] == scores.shape[1], "one target per row")
        require(weights is None or weights.shape[0] == scores.shape[1], "one weight per row")
        require((scores.shape[0] > 1) == (loss == "softmax"), "wrong number of outputs")
        self.inputs = scores, targets, weights
        self.gradients = np.empty((scores.shape[0], scores.shape[1]), np.float32)
        self.hessians = np.empty_like(self.gradients)
        cdef float[:, ::1] gradients = self.gradients, hessians = self.hessians
        cdef const double *factors = start_or_null(weights)
        self.rows = c.bc_loss_rows(
            LOSSES[loss], scores.shape[0], scores.shape[1], &scores[0, 0], &targets[0],
            factors, gradient_unit, &gradients[0, 0], &hessians[0, 0],
        )

    def update(self, Pool pool not None):
        with nogil:
            c.bc_gradients(&self.rows, pool.pool)
