/* Scores every row of a matrix with the first `tree_count` trees of a router. */
#ifndef BC_BATCH_H
#define BC_BATCH_H

#include "base/pool.h"
#include "predict/router.h"

/* Tree t adds to scores[t % outputs * stride + row], in the order of the trees. */
bc_status bc_add_scores(const bc_router *router, int32_t tree_count, const bc_matrix *matrix,
                        int32_t outputs, double *scores, int64_t stride, bc_pool *pool);

/* leaves[row * tree_count + t] is the row's leaf number in tree t. */
bc_status bc_find_leaves(const bc_router *router, int32_t tree_count, const bc_matrix *matrix,
                         int32_t *leaves, bc_pool *pool);

#endif
