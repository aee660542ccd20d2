# The tree learner, a round at a time.

ORDERS = {
    "best": c.BC_BEST_FIRST,
    "shallow": c.BC_SHALLOW_FIRST,
    "newest": c.BC_NEWEST_FIRST,
    "symmetric": c.BC_SYMMETRIC,
}

cdef dict SAMPLERS = {
    "none": c.BC_SAMPLE_NONE,
    "uniform": c.BC_SAMPLE_UNIFORM,
    "goss": c.BC_SAMPLE_GOSS,
    "mvs": c.BC_SAMPLE_MVS,
}


@cython.final
cdef class Learner:
    cdef c.bc_round *round
    cdef c.bc_lesson *lessons
    cdef Scratch scratch
    cdef Layout layout
    cdef Pool pool
    cdef list arrays
    cdef bint has_trees

    def __cinit__(
        self,
        Layout layout not None,
        Pool pool not None,
        *,
        int32_t outputs,
        dict growth,
        dict criterion,
        const uint8_t[::1] included,
        const int8_t[::1] directions,
        const uint8_t[:, ::1] sets,
    ):
        cdef const c.bc_matrix *matrix = layout.matrix.matrix
        cdef c.bc_learner_settings settings
        memset(&settings, 0, sizeof(settings))
        settings.growth = growth
        require(outputs > 0 and 0 < settings.growth.max_leaves <= 1 << 24, "bad size")
        require(criterion["min_rows"] >= 1, "a leaf needs a row")
        if included is not None:
            require(included.shape[0] == matrix.row_count, "one flag per row")
            settings.included = &included[0]
        if directions is not None:
            require(directions.shape[0] == matrix.column_count, "one direction per column")
            settings.constraints.directions = &directions[0]
        if sets is not None:
            require(sets.shape[0] == matrix.column_count, "sets for each column")
            settings.constraints.sets = &sets[0, 0]
            settings.constraints.set_bytes = sets.shape[1]
        self.layout, self.pool, self.scratch = layout, pool, Scratch()
        self.arrays = [included, directions, sets]
        self.lessons = <c.bc_lesson *>self.scratch.take(outputs, sizeof(c.bc_lesson))
        for output in range(outputs):
            self.lessons[output].rule.criterion = criterion
        with nogil:
            self.round = c.bc_round_create(layout.layout, &settings, outputs, pool.pool)
        allocated(self.round)

    def __dealloc__(self):
        c.bc_round_destroy(self.round)

    def refit(
        self,
        int32_t output,
        const double[::1] targets not None,
        const double[::1] weights,
        double quantile,
        double huber_delta,
    ):
        cdef int64_t row_count = self.layout.matrix.matrix.row_count
        require(0 <= output < self.round.outputs and targets.shape[0] == row_count
                and (weights is None or weights.shape[0] == row_count), "wrong shape")
        cdef const double *factors = start_or_null(weights)
        self.arrays += [targets, weights]
        self.lessons[output].refit = c.bc_refit(
            c.bc_location_rule(quantile, huber_delta), &targets[0], factors)

    def boost(
        self,
        float[:, ::1] gradients not None,
        float[:, ::1] hessians not None,
        list gradient_units,
        double[:, ::1] scores not None,
        double learning_rate,
        tuple sampler,
        uint64_t seed,
    ):
        cdef int32_t output, outputs = self.round.outputs
        cdef int64_t row_count = self.layout.matrix.matrix.row_count
        require(
            gradients.shape[0] == hessians.shape[0] == scores.shape[0] == outputs
            and gradients.shape[1] == hessians.shape[1] == scores.shape[1] == row_count
            and len(gradient_units) == outputs,
            "wrong shape")
        cdef c.bc_lesson *lesson
        for output in range(outputs):
            lesson = &self.lessons[output]
            lesson.gradients, lesson.hessians = &gradients[output, 0], &hessians[output, 0]
            lesson.scores = &scores[output, 0]
            lesson.rule.gradient_unit = gradient_units[output]
            lesson.learning_rate = learning_rate
            lesson.sampler = c.bc_sampler(SAMPLERS[sampler[0]], sampler[1], sampler[2])
            lesson.seed = c.bc_random(seed, output)
        cdef c.bc_status status
        with nogil:
            status = c.bc_round_run(self.round, self.lessons, check_signals)
        self.has_trees = False
        raise_pending()
        check_peers(self.layout.peers)
        self.has_trees = status == c.BC_OK
        check(status)
        return [export_outcome(&self.round.outcomes[output]) for output in range(outputs)]

    def add_last_round(self, Matrix matrix not None, double[:, ::1] scores not None):
        cdef const c.bc_matrix *trained = self.layout.matrix.matrix
        cdef int32_t output, outputs = self.round.outputs
        require(self.has_trees and scores.shape[0] == outputs, "no such trees")
        matrix.require_shapes(trained.columns, trained.column_count)
        cdef Scratch scratch = Scratch()
        cdef c.bc_tree *trees = <c.bc_tree *>scratch.take(outputs, sizeof(c.bc_tree))
        for output in range(outputs):
            trees[output] = self.round.outcomes[output].tree
        cdef c.bc_router *router = <c.bc_router *>allocated(
            c.bc_router_create(trees, outputs, trained.columns, trained.column_count))
        try:
            add_scores(router, c.bc_tree_range(0, outputs), matrix, scores, self.pool)
        finally:
            c.bc_router_destroy(router)


cdef tuple export_outcome(const c.bc_outcome *outcome):
    return *export_tree(&outcome.tree), outcome.sampled_rows, outcome.promised_gain


cdef tuple export_tree(const c.bc_tree *tree):
    return (
        PyBytes_FromStringAndSize(<char *>tree.nodes, tree.node_count * sizeof(c.bc_node)),
        PyBytes_FromStringAndSize(<char *>tree.levels, tree.level_count * sizeof(uint16_t)),
    )
