# Trees in bin numbers, ready to score a matrix.

NODE = np.dtype([
    ("table", "<i4"), ("left", "<i4"), ("level_count", "<i4"), ("last_left", "<u2"),
    ("missing_left", "u1"), ("learned", "u1"),
    ("rows", "<i8"), ("hessian", "<f8"), ("gain", "<f8"), ("value", "<f8"),
])
require(NODE.itemsize == sizeof(c.bc_node), "NODE does not match bc_node")


cdef c.bc_node *node_array(nodes) except? NULL:
    require(nodes.dtype == NODE, "not nodes")
    cdef const uint8_t[::1] node_bytes = nodes.view(np.uint8)
    return <c.bc_node *>&node_bytes[0]


cdef inline int64_t split_place(const c.bc_node *node, const int64_t[::1] starts) except -1:
    if node.feature + 1 >= starts.shape[0] or (
        starts[node.feature] + node.last_left >= starts[node.feature + 1]
    ):
        raise ValueError("no such bin")
    return starts[node.feature] + node.last_left


def used_places(nodes, const int64_t[::1] starts not None):
    cdef const c.bc_node *own = node_array(nodes)
    result = np.zeros(starts[starts.shape[0] - 1], np.uint8)
    cdef uint8_t[::1] used = result
    cdef int64_t index
    for index in range(len(nodes)):
        if own[index].feature >= 0:
            used[split_place(&own[index], starts)] = 1
    return result.view(bool)


def move_splits(
    nodes, const int64_t[::1] starts not None, const int32_t[::1] tables not None,
    const uint16_t[::1] bins not None,
):
    require(nodes.flags.writeable and bins.shape[0] == starts[starts.shape[0] - 1]
            and tables.shape[0] == starts.shape[0] - 1, "wrong shape")
    cdef c.bc_node *own = node_array(nodes)
    cdef int64_t index
    for index in range(len(nodes)):
        if own[index].feature >= 0:
            own[index].last_left = bins[split_place(&own[index], starts)]
            own[index].feature = tables[own[index].feature]


cdef int add_scores(
    const c.bc_router *router, c.bc_tree_range trees, Matrix matrix, double[:, ::1] scores, Pool pool
) except -1:
    require(scores.shape[0] > 0 and scores.shape[1] == matrix.matrix.row_count, "wrong shape")
    cdef c.bc_status status
    with nogil:
        status = c.bc_add_scores(
            router, trees, matrix.matrix, scores.shape[0], &scores[0, 0], pool.pool)
    return check(status)


@cython.final
cdef class Router:
    cdef c.bc_router *router
    cdef c.bc_tree *trees
    cdef c.bc_column *shapes
    cdef int32_t column_count, class_count
    cdef Scratch scratch
    cdef object arrays

    def __cinit__(
        self,
        nodes,
        const int64_t[::1] sizes not None,
        const uint16_t[::1] levels not None,
        const uint16_t[::1] classes not None,
        const double[::1] shares not None,
        list bin_counts,
        list categorical,
    ):
        self.arrays, self.scratch = (nodes, levels, classes, shares), Scratch()
        self.column_count = len(bin_counts)
        self.shapes = <c.bc_column *>self.scratch.take(self.column_count, sizeof(c.bc_column))
        for column, (count, flag) in enumerate(zip(bin_counts, categorical, strict=True)):
            require(0 < count <= c.BC_MAX_BINS, "bad bin count")
            self.shapes[column].bin_count, self.shapes[column].categorical = count, flag
        require(classes.shape[0] == shares.shape[0], "one class per share")
        self.class_count = 1 + np.max(classes) if shares.shape[0] else 0
        self.trees = <c.bc_tree *>self.scratch.take(sizes.shape[0], sizeof(c.bc_tree))

        cdef Scratch scratch = Scratch()
        cdef c.bc_node *own = node_array(nodes)
        cdef c.bc_tree *tree
        cdef int64_t node_count = len(nodes), node = 0, level = 0, share = 0, listed, shared, index, t
        cdef int32_t *numbers = <int32_t *>scratch.take(node_count, sizeof(int32_t))
        for t in range(sizes.shape[0]):
            require(0 < sizes[t] <= min(node_count - node, c.BC_MAX_ROWS), "wrong tree sizes")
            listed = shared = 0
            for index in range(node, node + sizes[t]):
                listed += own[index].level_count
                shared += own[index].last_left * (own[index].feature < 0)
            require(0 <= listed <= min(levels.shape[0] - level, c.BC_MAX_ROWS), "too few levels")
            require(shared <= min(shares.shape[0] - share, c.BC_MAX_ROWS), "too few shares")
            tree = &self.trees[t]
            tree[0] = c.bc_tree(
                sizes[t], listed, shared, own + node, <uint16_t *>&levels[0] + level,
                <uint16_t *>&classes[0] + share, <double *>&shares[0] + share)
            if not c.bc_tree_is_sound(tree, self.shapes, self.column_count, numbers):
                raise ValueError(f"tree {t} is not a well-formed tree")
            node, level, share = node + sizes[t], level + listed, share + shared
        require((node, level, share) == (node_count, levels.shape[0], shares.shape[0]),
                "nodes or lists outside any tree")
        self.router = <c.bc_router *>allocated(
            c.bc_router_create(self.trees, sizes.shape[0], self.shapes, self.column_count))

    def __dealloc__(self):
        c.bc_router_destroy(self.router)

    cdef c.bc_tree_range checked_range(self, Matrix matrix, int32_t first, int32_t end) except *:
        require(0 <= first <= end <= self.router.tree_count, "no such trees")
        matrix.require_shapes(self.shapes, self.column_count)
        return c.bc_tree_range(first, end)

    def add_scores(
        self,
        Matrix matrix not None,
        int32_t first,
        int32_t end,
        double[:, ::1] scores not None,
        Pool pool not None,
    ):
        require(scores.shape[0] >= self.class_count, "too few outputs")
        add_scores(self.router, self.checked_range(matrix, first, end), matrix, scores, pool)

    def leaves(self, Matrix matrix not None, int32_t first, int32_t end, Pool pool not None):
        cdef c.bc_tree_range trees = self.checked_range(matrix, first, end)
        result = np.empty((matrix.matrix.row_count, end - first), np.int32)
        cdef int32_t[:, ::1] out = result
        cdef c.bc_status status
        with nogil:
            status = c.bc_find_leaves(self.router, trees, matrix.matrix, &out[0, 0], pool.pool)
        check(status)
        return result
