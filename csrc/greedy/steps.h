/* Grows the trees of a Regularized Greedy Forest, a structural step at a time: the newest tree
 * takes splits until starting another tree would lower the penalised loss more. */
#ifndef BC_GREEDY_STEPS_H
#define BC_GREEDY_STEPS_H

#include "grow/learner.h"

typedef struct bc_greedy bc_greedy;

typedef struct {
  bc_loss loss; /* of one output */
  const double *targets, *weights;
  double *scores; /* the tree is added to these, for rows that are not included too */
  bc_step_rule rule;
  int32_t spare_leaves; /* how many more the forest may have; at least 2 */
  uint64_t seed;
} bc_greedy_order;

/* The layout, the pool and the settings' arrays must outlive it. NULL when out of memory. */
bc_greedy *bc_greedy_create(const bc_layout *layout, const bc_learner_settings *settings,
                            bc_pool *pool);
void bc_greedy_destroy(bc_greedy *greedy);

/* The tree is valid until the next one. It has no nodes if no split gains anything. */
bc_status bc_greedy_grow(bc_greedy *greedy, const bc_greedy_order *order, bc_tree *tree);

#endif
