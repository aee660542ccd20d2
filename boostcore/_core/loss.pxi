# Gradients and hessians.

cdef dict LOSSES = {
    "squared": c.BC_LOSS_SQUARED,
    "logistic": c.BC_LOSS_LOGISTIC,
    "softmax": c.BC_LOSS_SOFTMAX,
    "quantile": c.BC_LOSS_QUANTILE,
    "huber": c.BC_LOSS_HUBER,
    "tweedie": c.BC_LOSS_TWEEDIE,
}


def fill_derivatives(
    str loss,
    const double[:, ::1] scores not None,
    const double[::1] targets not None,
    const double[::1] weights,
    float[:, ::1] gradients not None,
    float[:, ::1] hessians not None,
    Pool pool not None,
    double gradient_unit=1,
    double parameter=0,
    double log_target_unit=0,
):
    cdef int64_t outputs = scores.shape[0], row_count = scores.shape[1]
    require(targets.shape[0] == gradients.shape[1] == hessians.shape[1] == row_count, "bad rows")
    require(weights is None or weights.shape[0] == row_count, "one weight per row")
    require(gradients.shape[0] == hessians.shape[0] == outputs > 0, "bad outputs")
    require((outputs > 1) == (loss == "softmax"), "wrong number of outputs")
    cdef const double *factors = start_or_null(weights)
    cdef c.bc_loss_rows rows = c.bc_loss_rows(
        LOSSES[loss], outputs, row_count, &scores[0, 0], &targets[0], factors, gradient_unit,
        &gradients[0, 0], &hessians[0, 0], parameter, log_target_unit,
    )
    with nogil:
        c.bc_gradients(&rows, pool.pool)


@cython.final
cdef class Queries:
    cdef c.bc_queries queries
    cdef int64_t row_count
    cdef object arrays

    def __cinit__(self, numbers, const double[::1] gains not None, table_rows):
        self.row_count = gains.shape[0]
        require(len(numbers) == len(table_rows) == self.row_count <= c.BC_MAX_ROWS,
                "one query per row")
        cdef uint32_t[::1] places = table_rows.astype(np.uint32)
        sizes = np.bincount(numbers)
        sizes = sizes[sizes > 0]
        cdef int64_t[::1] starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        cdef int32_t[::1] rows = np.argsort(numbers, kind="stable").astype(np.int32)
        logs = logarithms(np.arange(2.0, sizes.max(initial=1) + 2))
        cdef double[::1] discounts = logs[0] / logs
        self.arrays = starts, rows, gains, discounts, places
        self.queries = c.bc_queries(
            len(sizes), len(logs), &starts[0], &rows[0], &gains[0], &discounts[0], &places[0])

    def discounted_gains(self, const double[::1] scores not None, int64_t cut, Pool pool not None):
        require(scores.shape[0] == self.row_count, "one score per row")
        result = np.empty(self.queries.count)
        cdef double[::1] out = result
        cdef c.bc_status status
        with nogil:
            status = c.bc_discounted_gains(&self.queries, &scores[0], cut, &out[0], pool.pool)
        check(status)
        return result

    def fill_derivatives(
        self,
        const double[::1] scores not None,
        const double[::1] weights,
        const double[::1] best_gains not None,
        int32_t cut,
        float[::1] gradients not None,
        float[::1] hessians not None,
        Pool pool not None,
    ):
        require(scores.shape[0] == gradients.shape[0] == hessians.shape[0] == self.row_count
                and (weights is None or weights.shape[0] == self.row_count), "bad rows")
        require(best_gains.shape[0] == self.queries.count, "one gain per query")
        cdef const double *factors = start_or_null(weights)
        cdef c.bc_lambdas lambdas = c.bc_lambdas(
            &scores[0], factors, &best_gains[0], cut, &gradients[0], &hessians[0])
        cdef c.bc_status status
        with nogil:
            status = c.bc_rank_gradients(&self.queries, &lambdas, pool.pool)
        check(status)
