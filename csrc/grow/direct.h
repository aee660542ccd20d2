/* Fits trees to a target itself, where learner.h fits them to gradients. It has the same shape,
 * splits and routing, and finds each leaf's split by cut.h. */
#ifndef BC_DIRECT_H
#define BC_DIRECT_H

#include "base/pool.h"
#include "grow/cut.h"
#include "grow/shape.h"

typedef struct bc_direct bc_direct;

typedef struct {
  bc_growth growth;
  bc_criterion criterion; /* only its limits on rows, weight and gain */
  bc_impurity impurity;
  int32_t class_count;    /* 0 for a quantity */
  bc_bin_middles middles; /* with them, each column offers one random split, not its best */
  bool random_ties;       /* between columns; else the first wins */
  bool votes;             /* a leaf gives all to its heaviest class */
  const double *targets;  /* quantities, or class numbers */
} bc_direct_settings;

/* The matrix, the targets and the pool must outlive it. NULL when out of memory. */
bc_direct *bc_direct_create(const bc_matrix *matrix, const bc_direct_settings *settings,
                            bc_pool *pool);
void bc_direct_destroy(bc_direct *direct);

/* Rows of weight 0 are left out; some row must have weight. A node's value is its mean, or the
 * share of the second of two classes; with more, leaves list their shares.
 * The tree is valid until the next. */
const bc_tree *bc_direct_fit(bc_direct *direct, const double *weights, uint64_t seed);

#endif
