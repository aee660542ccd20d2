# Arithmetic and random numbers that give the same bits everywhere.


cdef const double *start_or_null(const double[::1] values) noexcept:
    if values is None:
        return NULL
    return &values[0]


def exact_sum(const double[::1] values not None, const double[::1] weights=None, Peers peers=None):
    require(weights is None or weights.shape[0] == values.shape[0], "one weight per value")
    cdef const double *factors = start_or_null(weights)
    cdef c.bc_team *team = team_of(peers)
    cdef double total
    with nogil:
        total = c.bc_kernels.exact_sum(&values[0], factors, values.shape[0], team)
    check_peers(peers)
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


def location(
    values, const double[::1] weights, double quantile, double huber_delta=0, Peers peers=None
):
    cdef double[::1] own = np.array(values, np.float64), whole = np.empty(len(values))
    cdef int64_t index, count = own.shape[0]
    cdef int64_t table_rows = count if peers is None else peers.team.table_rows
    require(count <= c.BC_MAX_ROWS and (weights is None or weights.shape[0] == count), "bad size")
    cdef c.bc_location_rule rule = c.bc_location_rule(quantile, huber_delta)
    cdef int32_t[2] starts = [0, count]
    cdef c.bc_value_runs runs = c.bc_value_runs(&own[0], NULL, &starts[0], 1)
    if weights is not None:
        runs.weights = &whole[0]
        for index in range(count):
            whole[index] = c.bc_whole_weight(weights[index], table_rows)
    cdef c.bc_team *team = team_of(peers)
    cdef c.bc_status status
    cdef double found
    with nogil:
        status = c.bc_find_locations(&rule, &runs, team, NULL, &found)
    check_peers(peers)
    check(status)
    return found


def probabilities(const double[:, ::1] scores not None, Pool pool not None):
    result = np.empty((scores.shape[1], scores.shape[0]))
    cdef double[:, ::1] out = result
    with nogil:
        c.bc_probabilities(&scores[0, 0], scores.shape[0], scores.shape[1], &out[0, 0], pool.pool)
    return result


def derive_seed(uint64_t seed, uint64_t counter):
    return c.bc_random(seed, counter)


def random_keys(uint64_t seed, int64_t count, int64_t first=0):
    result = np.empty(count, np.uint64)
    cdef uint64_t[::1] out = result
    cdef int64_t index
    for index in range(count):
        out[index] = c.bc_random(seed, first + index)
    return result


ctypedef fused unsigned_word:
    uint8_t
    uint16_t
    uint64_t


def fingerprint(const unsigned_word[::1] words not None, const int64_t[::1] rows not None):
    require(words.shape[0] == rows.shape[0], "one row per word")
    cdef uint64_t total = 0
    cdef int64_t index
    with nogil:
        for index in range(words.shape[0]):
            total += c.bc_random(words[index], rows[index])
    return total


def spread_rows(uint64_t seed, int64_t wanted, int64_t row_count):
    require(0 <= row_count <= c.BC_MAX_ROWS, "too many rows")
    result = np.empty(min(wanted, row_count), np.int64)
    cdef int64_t[::1] out = result
    cdef int64_t index
    for index in range(out.shape[0]):
        out[index] = c.bc_spread_row(seed, index, out.shape[0], row_count)
    return result


def interleave(const uint8_t[:, ::1] planes not None, uint8_t[:, ::1] items not None):
    require((planes.shape[0], planes.shape[1]) == (items.shape[1], items.shape[0]), "wrong shape")
    cdef int64_t tile, plane, item, count = items.shape[0], width = items.shape[1]
    cdef const uint8_t *source
    cdef uint8_t *out
    with nogil:
        # A cache line of each plane in turn: planes lie a power of two apart, and evict each other.
        for tile in range((count + 63) // 64):
            for plane in range(width):
                source, out = &planes[plane, 64 * tile], &items[64 * tile, plane]
                for item in range(min(64, count - 64 * tile)):
                    out[item * width] = source[item]
