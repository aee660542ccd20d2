# Trees that are fitted to a target itself, for forests and AdaBoost.

MOST_SORTED_LEVELS = c.BC_SPLIT_LEVELS

cdef dict IMPURITIES = {"variance": c.BC_VARIANCE, "gini": c.BC_GINI, "error": c.BC_ERROR}


def fill_bag(int64_t row_count, int64_t draws, bint replaces, const double[::1] weights, uint64_t seed):
    require(0 < row_count <= c.BC_MAX_ROWS and (weights is None or weights.shape[0] == row_count),
            "one weight per row")
    result = np.empty(row_count)
    cdef double[::1] out = result
    cdef c.bc_bag bag = c.bc_bag(draws, replaces)
    cdef const double *factors = start_or_null(weights)
    with nogil:
        c.bc_fill_bag(&bag, factors, row_count, seed, &out[0])
    return result


def wrong_answers(const int32_t[::1] leaves not None, const uint16_t[::1] answers not None,
                  const uint16_t[::1] classes not None):
    require(leaves.shape[0] == classes.shape[0], "one class per row")
    result = np.empty(classes.shape[0])
    cdef double[::1] out = result
    cdef double[2] losses = [0, 1]  # a conversion would be compiled to a branch
    cdef int64_t row
    for row in range(classes.shape[0]):
        if <size_t>leaves[row] >= <size_t>answers.shape[0]:
            raise ValueError("no such leaf")
        out[row] = losses[answers[leaves[row]] != classes[row]]
    return result


def scale_weights(double[::1] weights not None, const double[::1] losses not None, double slope,
                  double base):
    require(weights.shape[0] == losses.shape[0], "one loss per row")
    cdef int64_t row
    for row in range(weights.shape[0]):
        weights[row] *= losses[row] * slope + base


@cython.final
cdef class DirectLearner:
    cdef c.bc_direct *direct
    cdef Matrix matrix
    cdef object owners

    def __cinit__(
        self,
        Matrix matrix not None,
        const double[::1] targets not None,
        Pool pool not None,
        *,
        int32_t class_count,
        str impurity,
        dict growth,
        dict criterion,
        const double[::1] middles,
        bint random_ties,
        bint votes,
    ):
        cdef const c.bc_matrix *own = matrix.matrix
        require(0 < matrix.filled == own.column_count, "matrix is not filled")
        require(0 < own.row_count == targets.shape[0], "one target per row")
        require((class_count == 0) == (impurity == "variance") and class_count <= 1 << 14, "bad classes")
        require(not class_count or 0 <= np.min(targets) <= np.max(targets) < class_count, "no such class")
        require(0 < growth["max_leaves"] <= 1 << 29 and criterion["min_rows"] >= 1, "bad size")
        require(0 < min(growth["tree_feature_share"], growth["node_feature_share"])
                and max(growth["tree_feature_share"], growth["node_feature_share"]) <= 1, "bad share")
        for column in range(own.column_count):
            require(not own.columns[column].categorical
                    or own.columns[column].bin_count <= c.BC_SPLIT_LEVELS + 1, "too many levels")
        cdef const int64_t[::1] starts = np.cumsum(
            [0] + [own.columns[column].bin_count for column in range(own.column_count)], dtype=np.int64)
        require(middles is None or middles.shape[0] == starts[own.column_count], "one middle per bin")
        cdef c.bc_bin_middles drawn = c.bc_bin_middles(NULL, &starts[0])
        if middles is not None:
            drawn.values = &middles[0]
        cdef c.bc_direct_settings settings = c.bc_direct_settings(
            growth, criterion, IMPURITIES[impurity], class_count, drawn, random_ties, votes,
            &targets[0])
        self.matrix, self.owners = matrix, (targets, pool, middles, starts)
        self.direct = <c.bc_direct *>allocated(c.bc_direct_create(own, &settings, pool.pool))

    def __dealloc__(self):
        c.bc_direct_destroy(self.direct)

    def fit(self, const double[::1] weights not None, uint64_t seed):
        require(weights.shape[0] == self.matrix.matrix.row_count, "one weight per row")
        cdef const c.bc_tree *tree
        with nogil:
            tree = c.bc_direct_fit(self.direct, &weights[0], seed)
        return (
            *export_tree(tree),
            PyBytes_FromStringAndSize(<char *>tree.classes, tree.share_count * sizeof(uint16_t)),
            PyBytes_FromStringAndSize(<char *>tree.shares, tree.share_count * sizeof(double)),
        )
