# Scoring a NumPy array with as little fixed cost as Python allows.

cdef enum:
    NO_LINK, IDENTITY_LINK, CHANCES_LINK, LOG_LINK
    # Starting a thread takes about as long as scoring this many rows in one tree.
    THREADED_WORK = 150_000
    WALKED_TREE_WORK = 12
    # A larger array goes by the general path, which bounds memory and hears Ctrl-C.
    MOST_WORK = 50_000_000
    MOST_CELLS = 16_000_000
    FEW_SCORES = 256

cdef dict LINKS = {None: NO_LINK, "identity": IDENTITY_LINK, "chances": CHANCES_LINK, "log": LOG_LINK}
cdef object empty_array = np.empty


cdef double *data_of(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef double *data = <double *>view.buf
    PyBuffer_Release(&view)
    return data


@cython.final
cdef class ArrayScorer:
    cdef c.bc_array_scorer scorer
    cdef c.bc_row_router *rows
    cdef int64_t width
    cdef int link
    cdef double divisor
    cdef list owners

    def __cinit__(
        self,
        Router router not None,
        Binner binner not None,
        list columns,
        int64_t width,
        const double[::1] starting_scores not None,
        double divisor,
        link,
    ):
        require(len(columns) == router.column_count == binner.binner.column_count, "bad columns")
        require(starting_scores.shape[0] >= max(router.class_count, 1), "too few outputs")
        require(starting_scores.shape[0] == 1 or LINKS[link] in (NO_LINK, CHANCES_LINK), "bad link")
        cdef Scratch scratch = Scratch()
        cdef c.bc_array_column *own = <c.bc_array_column *>scratch.take(
            len(columns), sizeof(c.bc_array_column))
        cdef const double[::1] levels
        cdef const uint16_t[::1] level_bins
        self.owners = [router, binner, scratch, starting_scores]
        for index, (position, truncates, missing_within, levels, level_bins) in enumerate(columns):
            require(0 <= position < width and not binner.binner.shapes[index].categorical, "bad column")
            own[index] = c.bc_array_column(position, truncates, missing_within, NULL, NULL, 0)
            if levels is None:
                require(binner.binner.shapes[index].bin_count == router.shapes[index].bin_count, "other bins")
                continue
            require(levels.shape[0] == level_bins.shape[0]
                    and np.max(level_bins, initial=0) < router.shapes[index].bin_count, "no such bin")
            own[index].levels, own[index].level_bins = &levels[0], &level_bins[0]
            own[index].level_count = levels.shape[0]
            self.owners += [levels, level_bins]
        self.rows = <c.bc_row_router *>allocated(c.bc_row_router_create(router.router, router.shapes))
        self.scorer = c.bc_array_scorer(
            router.router, self.rows, router.shapes, binner.binner, own, &starting_scores[0],
            starting_scores.shape[0])
        self.width, self.divisor, self.link = width, divisor, LINKS[link]

    def __dealloc__(self):
        c.bc_row_router_destroy(self.rows)

    cdef object score_view(self, Py_buffer *view, c.bc_value_type value_type, make_pool, int link):
        cdef int64_t index, row_count = view.shape[0], outputs = self.scorer.outputs
        cdef int64_t work = row_count * self.scorer.router.tree_count, count = row_count * outputs
        if work > MOST_WORK or row_count * self.scorer.binner.column_count > MOST_CELLS:
            return None
        work *= WALKED_TREE_WORK if self.scorer.router.has_large_trees else 1
        cdef Pool pool = <Pool?>make_pool() if work >= THREADED_WORK else None
        cdef c.bc_pool *threads = NULL if pool is None else pool.pool
        if link == NO_LINK:
            result = empty_array((outputs, row_count))
        else:
            result = empty_array(row_count) if outputs == 1 else empty_array((row_count, outputs))
        cdef double few[FEW_SCORES]
        cdef double *out = data_of(result)
        cdef double *scores = out if link <= IDENTITY_LINK else few
        if link > IDENTITY_LINK and count > FEW_SCORES:
            held = empty_array(count)
            scores = data_of(held)
        cdef c.bc_values values = c.bc_values(<char *>view.buf, view.strides[0], value_type, NULL, 0, NULL, 0)
        cdef c.bc_status status
        with nogil:
            status = c.bc_score_array(&self.scorer, &values, view.strides[1], row_count, scores, threads)
            if self.divisor != 1:
                for index in range(count):
                    scores[index] /= self.divisor
            if link == CHANCES_LINK:
                c.bc_probabilities(scores, outputs, row_count, out, threads)
            elif link == LOG_LINK:
                c.bc_kernels.exponentials(scores, row_count, out)
        check(status)
        return result

    def score(self, array, make_pool, bint linked):
        value_type = VALUE_TYPES.get(array.dtype)
        if value_type is None:
            return None
        cdef Py_buffer view
        PyObject_GetBuffer(array, &view, PyBUF_STRIDED_RO)
        try:
            if view.ndim != 2 or view.shape[1] != self.width:
                return None
            return self.score_view(&view, value_type, make_pool, self.link if linked else NO_LINK)
        finally:
            PyBuffer_Release(&view)
