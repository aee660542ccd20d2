# Shapley values of a router's trees.


def shap_values(
    Router router not None,
    int32_t tree_count,
    int32_t outputs,
    const int32_t[::1] players not None,
    bint by_hessian,
    Matrix matrix not None,
    int64_t first_row,
    int64_t row_count,
    Pool pool not None,
):
    router.checked_range(matrix, 0, tree_count)
    require(outputs >= max(router.class_count, 1), "too few outputs")
    require(0 <= first_row and 0 <= row_count <= matrix.matrix.row_count - first_row, "no such rows")
    require(players.shape[0] == router.column_count, "one player per column")
    cdef int32_t column, player_count = 0
    for column in range(router.column_count):
        require(0 <= players[column] < router.column_count, "no such player")
        player_count = max(player_count, players[column] + 1)
    # An odd number of cache lines, so that the players' values fall in different cache sets.
    cdef int64_t stride = ((row_count + c.BC_SHAP_LANES - 1) // c.BC_SHAP_LANES | 1) * c.BC_SHAP_LANES
    values, means = np.zeros((outputs, player_count, stride)), np.zeros(outputs)
    cdef double[:, :, ::1] value_view = values
    cdef double[::1] mean_view = means
    cdef c.bc_game game = c.bc_game(
        router.trees, router.shapes, tree_count, outputs, player_count, &players[0], by_hessian)
    cdef c.bc_credits credits = c.bc_credits(
        first_row, row_count, stride, &value_view[0, 0, 0], &mean_view[0])
    cdef c.bc_status status
    with nogil:
        status = c.bc_shap_values(&game, matrix.matrix, &credits, pool.pool, check_signals)
    raise_pending()
    check(status)
    return values[:, :, :row_count], means
