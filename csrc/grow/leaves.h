/* Gives a grown tree its values, from full-precision sums over all rows, sampled or not. */
#ifndef BC_LEAVES_H
#define BC_LEAVES_H

#include "data/layout.h"
#include "predict/tree.h"
#include "sample/probe.h"

typedef struct {
  bc_criterion criterion;
  double gradient_unit; /* what a stored gradient of 1 stands for */
} bc_step_rule;

/* Fills in every node's rows, hessian, gain and Newton step. Writes each row's leaf number to
 * `row_leaves`. */
bc_status bc_fit_leaves(bc_tree *tree, const bc_layout *layout, const bc_derivatives *rows,
                        const bc_step_rule *rule, uint32_t *row_leaves, bc_pool *pool);

#endif
