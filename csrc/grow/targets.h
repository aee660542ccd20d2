/* Gathers the targets and weights of one leaf's rows, in the form that cut.h searches. */
#ifndef BC_TARGETS_H
#define BC_TARGETS_H

#include "grow/cut.h"

enum { BC_FEW_ROWS = 32 }; /* a word has a bit for each */

typedef struct {
  bc_cut_leaf leaf; /* the caller sets its rows and their count, and all that is about columns */
  double *class_weights;
  uint16_t *present; /* the leaf's classes */

  const double *values, *weights;
  int64_t row_count;
  int32_t class_count;
  bool weighs_one;   /* every row of this tree */
  uint32_t *order;   /* every row, by class */
  uint16_t *classes; /* by row */
  double shift;      /* the leaf's mean less its first target */
  bc_pair *pairs;
  double *row_weights;
  uint16_t *slots;
  int32_t *class_ends;
} bc_targets;

/* `values` are class numbers, or quantities if `class_count` is 0. */
void bc_targets_take(bc_targets *own, bc_arena *arena, const double *values, int64_t rows,
                     int32_t class_count);

/* Starts a tree: lists the rows that have weight in a leaf's order, and returns their count. */
int32_t bc_targets_weigh(bc_targets *own, const double *weights, uint32_t *rows, uint32_t *spare);

/* Finds the leaf's weight, mean and classes. Returns whether its targets differ. */
bool bc_targets_gather(bc_targets *own);

/* Makes the gathered leaf ready to be searched. */
void bc_targets_prepare(bc_targets *own, double least_weight);

#endif
