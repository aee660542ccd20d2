/* Shapley values of a sum of trees, for some rows of a matrix.
 * A row's values have the same bits whatever rows come with it, on any number of threads. */
#ifndef BC_SHAP_H
#define BC_SHAP_H

#include "base/pool.h"
#include "data/matrix.h"
#include "predict/tree.h"

typedef struct {
  const bc_tree *trees;    /* they add to outputs as in bc_add_scores */
  const bc_column *shapes; /* of the columns, as the trees see them */
  int32_t tree_count, outputs, player_count;
  const int32_t *players; /* whom each column's splits are credited to */
  bool by_hessian;        /* branches are weighed by their hessians, not their rows */
} bc_game;

typedef struct {
  int64_t first_row, row_count;
  int64_t stride; /* at least the rows, rounded up to BC_SHAP_LANES */
  double *values; /* outputs x players x stride */
  double *means;  /* by output: the sum's expected value */
} bc_credits;

/* Adds to the credits. It calls `interrupted` many times a second, on the caller's thread,
 * and stops short once that gives non-zero. */
bc_status bc_shap_values(const bc_game *game, const bc_matrix *matrix, const bc_credits *credits,
                         bc_pool *pool, int (*interrupted)(void));

#endif
