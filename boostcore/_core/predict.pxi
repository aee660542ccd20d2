# Trees in bin numbers, ready to score a matrix.

NODE = np.dtype(
    [
        ("feature", "i4"), ("left", "i4"), ("last_left", "i4"), ("level_count", "i4"),
        ("rows", "i8"), ("hessian", "f8"), ("gain", "f8"), ("value", "f8"), ("missing_left", "u1"),
    ],
    align=True,
)
require(NODE.itemsize == sizeof(c.bc_node), "NODE does not match bc_node")


cdef int add_scores(
    const c.bc_router *router, int32_t tree_count, Matrix matrix, double[:, ::1] scores, Pool pool
) except -1:
    require(scores.shape[0] > 0 and scores.shape[1] == matrix.matrix.row_count, "wrong shape")
    cdef c.bc_status status
    with nogil:
        status = c.bc_add_scores(
            router, tree_count, matrix.matrix, scores.shape[0], &scores[0, 0], scores.shape[1],
            pool.pool)
    return check(status)


@cython.final
cdef class Router:
    cdef c.bc_router *router
    cdef Binner binner
    cdef object levels

    def __cinit__(
        self, nodes, const int64_t[::1] sizes not None, levels, Binner binner not None
    ):
        require(nodes.dtype == NODE, "not nodes")
        self.binner = binner
        self.levels = np.array(levels, np.uint16)
        cdef uint16_t[::1] level_view = self.levels
        cdef uint8_t[::1] node_bytes = nodes.view(np.uint8)
        cdef Scratch scratch = Scratch()
        cdef c.bc_tree *trees = <c.bc_tree *>scratch.take(sizes.shape[0], sizeof(c.bc_tree))
        cdef int64_t node_count = len(nodes), node = 0, level = 0, listed, index, t
        cdef uint8_t *parents = <uint8_t *>scratch.take(node_count, 1)
        for t in range(sizes.shape[0]):
            require(0 < sizes[t] <= min(node_count - node, c.BC_MAX_ROWS), "wrong tree sizes")
            trees[t].nodes = <c.bc_node *>&node_bytes[0] + node
            trees[t].node_count = sizes[t]
            listed = 0
            for index in range(sizes[t]):
                listed += trees[t].nodes[index].level_count
            require(0 <= listed <= min(level_view.shape[0] - level, c.BC_MAX_ROWS), "too few levels")
            trees[t].levels = &level_view[0] + level
            trees[t].level_count = listed
            if not c.bc_tree_is_sound(
                &trees[t], binner.binner.shapes, binner.binner.column_count, parents
            ):
                raise ValueError(f"tree {t} is not a well-formed tree")
            node += sizes[t]
            level += listed
        require(node == node_count and level == level_view.shape[0], "nodes outside any tree")
        self.router = <c.bc_router *>allocated(c.bc_router_create(
            trees, sizes.shape[0], binner.binner.shapes, binner.binner.column_count))

    def __dealloc__(self):
        c.bc_router_destroy(self.router)

    cdef int require_fit(self, Matrix matrix, int32_t tree_count) except -1:
        require(0 <= tree_count <= self.router.tree_count, "too many trees")
        return matrix.require_shapes(self.binner.binner.shapes, self.binner.binner.column_count)

    def add_scores(
        self,
        Matrix matrix not None,
        int32_t tree_count,
        double[:, ::1] scores not None,
        Pool pool not None,
    ):
        self.require_fit(matrix, tree_count)
        add_scores(self.router, tree_count, matrix, scores, pool)

    def leaves(self, Matrix matrix not None, int32_t tree_count, Pool pool not None):
        self.require_fit(matrix, tree_count)
        result = np.empty((matrix.matrix.row_count, tree_count), np.int32)
        cdef int32_t[:, ::1] out = result
        cdef c.bc_status status
        with nogil:
            status = c.bc_find_leaves(self.router, tree_count, matrix.matrix, &out[0, 0], pool.pool)
        check(status)
        return result
