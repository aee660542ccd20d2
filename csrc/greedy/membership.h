/* Products with the matrix that has a 1 where a row lies in a leaf. It is never stored: the rows
 * are routed again, which is about as quick as reading it.
 * Leaves are in the order of their trees, and then of their numbers. */
#ifndef BC_GREEDY_MEMBERSHIP_H
#define BC_GREEDY_MEMBERSHIP_H

#include "predict/batch.h"

/* Adds to each row the values of its leaves, which replace the router's own. */
bc_status bc_spread_to_rows(bc_router *router, const bc_matrix *matrix, const double *by_leaf,
                            double *by_row, bc_pool *pool);

/* Gives each leaf the sum over its rows. */
bc_status bc_sum_by_leaf(const bc_router *router, const bc_matrix *matrix, const double *by_row,
                         double *by_leaf, bc_pool *pool);

/* Gives the leaves these values, and each split the mean of its children's. */
void bc_revalue_trees(const bc_tree *trees, int32_t tree_count, const double *by_leaf);

#endif
