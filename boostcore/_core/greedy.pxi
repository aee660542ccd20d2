# The Regularized Greedy Forest's growth, and the products that re-optimise its leaves.

@cython.final
cdef class GreedyGrower:
    cdef c.bc_greedy *greedy
    cdef c.bc_greedy_order order
    cdef int64_t row_count
    cdef object owners

    def __cinit__(
        self,
        Layout layout not None,
        Pool pool not None,
        *,
        str loss,
        double gradient_unit,
        dict growth,
        dict criterion,
        const double[::1] weights,
        const uint8_t[::1] included,
    ):
        self.row_count = layout.matrix.matrix.row_count
        require(loss in ("squared", "logistic"), "no such loss")
        require(0 < growth["max_leaves"] <= 1 << 24 and criterion["min_rows"] >= 1, "bad limits")
        require(weights is None or weights.shape[0] == self.row_count, "one weight per row")
        require(included is None or included.shape[0] == self.row_count, "one flag per row")
        cdef c.bc_learner_settings settings
        memset(&settings, 0, sizeof(settings))
        settings.growth = growth
        if included is not None:
            settings.included = &included[0]
        self.order.loss, self.order.weights = LOSSES[loss], start_or_null(weights)
        self.order.rule.criterion, self.order.rule.gradient_unit = criterion, gradient_unit
        self.owners = layout, pool, weights, included
        self.greedy = <c.bc_greedy *>allocated(
            c.bc_greedy_create(layout.layout, &settings, pool.pool))

    def __dealloc__(self):
        c.bc_greedy_destroy(self.greedy)

    def grow(
        self,
        const double[::1] targets not None,
        double[::1] scores not None,
        int32_t spare_leaves,
        uint64_t seed,
    ):
        require(targets.shape[0] == scores.shape[0] == self.row_count, "one entry per row")
        if spare_leaves < 2:
            return None
        self.order.targets, self.order.scores = &targets[0], &scores[0]
        self.order.spare_leaves, self.order.seed = spare_leaves, seed
        cdef c.bc_tree tree
        memset(&tree, 0, sizeof(tree))
        cdef c.bc_status status
        with nogil:
            status = c.bc_greedy_grow(self.greedy, &self.order, &tree)
        check(status)
        return export_tree(&tree) if tree.node_count else None


@cython.final
cdef class Membership:
    cdef Router router
    cdef readonly int64_t leaf_count

    def __cinit__(self, Router router not None):
        require(not router.class_count, "leaves must have one value")
        self.router = router
        for tree in range(router.router.tree_count):
            self.leaf_count += router.trees[tree].node_count // 2 + 1

    cdef int require_rows(self, Matrix matrix, int64_t count) except -1:
        self.router.checked_range(matrix, 0, 0)
        return require(count == matrix.matrix.row_count, "one entry per row")

    def spread(
        self,
        Matrix matrix not None,
        const double[::1] by_leaf not None,
        double[::1] by_row not None,
        Pool pool not None,
    ):
        self.require_rows(matrix, by_row.shape[0])
        require(by_leaf.shape[0] == self.leaf_count, "one value per leaf")
        cdef c.bc_status status
        with nogil:
            status = c.bc_spread_to_rows(
                self.router.router, matrix.matrix, &by_leaf[0], &by_row[0], pool.pool)
        check(status)

    def sums(self, Matrix matrix not None, const double[::1] by_row not None, Pool pool not None):
        self.require_rows(matrix, by_row.shape[0])
        result = np.empty(self.leaf_count)
        cdef double[::1] out = result
        cdef c.bc_status status
        with nogil:
            status = c.bc_sum_by_leaf(
                self.router.router, matrix.matrix, &by_row[0], &out[0], pool.pool)
        check(status)
        return result

    def revalue(self, const double[::1] by_leaf not None):
        require(by_leaf.shape[0] == self.leaf_count, "one value per leaf")
        require(self.router.arrays[0].flags.writeable, "the nodes are read-only")
        c.bc_revalue_trees(self.router.trees, self.router.router.tree_count, &by_leaf[0])
