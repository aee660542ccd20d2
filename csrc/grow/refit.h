/* Leaf values for losses whose hessians say nothing: the location of each leaf's residuals. */
#ifndef BC_REFIT_H
#define BC_REFIT_H

#include "base/pool.h"
#include "loss/location.h"
#include "predict/tree.h"

typedef struct {
  bc_location_rule rule;
  const double *targets; /* NULL for a loss that keeps its Newton steps */
  const double *weights; /* NULL for equal weights */
} bc_refit;

typedef struct {
  int64_t count, table_rows;
  bc_team *team;
  const double *scores;
  const uint8_t *included; /* may be NULL */
  const uint32_t *leaves;
  double *residuals, *weights; /* scratch, one per row; the second only with weights */
} bc_refit_rows;

/* Sets every node's value. Needs their `rows` and `hessian`. */
bc_status bc_refit_leaves(bc_tree *tree, const bc_refit *refit, const bc_refit_rows *rows,
                          bc_pool *pool);

#endif
