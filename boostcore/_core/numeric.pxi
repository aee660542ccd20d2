# Arithmetic and random numbers that give the same bits everywhere.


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


def exponentials(const double[::1] values not None):
    result = np.empty(values.shape[0])
    cdef double[::1] out = result
    with nogil:
        c.bc_kernels.exponentials(&values[0], values.shape[0], &out[0])
    return result


def location(values, const double[::1] weights, double quantile, double huber_delta=0):
    cdef double[::1] own = np.array(values, np.float64), whole = np.empty(len(values))
    require(own.shape[0] > 0 and (weights is None or weights.shape[0] == own.shape[0]), "bad size")
    cdef c.bc_location_rule rule = c.bc_location_rule(quantile, huber_delta)
    cdef double *whole_weights = NULL
    cdef int64_t index
    if weights is not None:
        whole_weights = &whole[0]
        for index in range(own.shape[0]):
            whole[index] = c.bc_whole_weight(weights[index], own.shape[0])
    return c.bc_find_location(&rule, &own[0], whole_weights, own.shape[0])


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
