/* Scores every row of a matrix with some of a router's trees. */
#ifndef BC_BATCH_H
#define BC_BATCH_H

#include "base/pool.h"
#include "predict/router.h"

typedef struct {
  int32_t first, end;
} bc_tree_range;

/* Scores are outputs x rows. In the order of the trees, tree t adds to output t % outputs,
 * or to each class that its leaf lists. */
bc_status bc_add_scores(const bc_router *router, bc_tree_range trees, const bc_matrix *matrix,
                        int32_t outputs, double *scores, bc_pool *pool);

/* Writes each row's leaf number in each tree, as rows x trees. */
bc_status bc_find_leaves(const bc_router *router, bc_tree_range trees, const bc_matrix *matrix,
                         int32_t *leaves, bc_pool *pool);

#endif
