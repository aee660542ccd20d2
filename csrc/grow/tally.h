/* Finds a leaf's best split on one column straight from its rows, with no histogram to keep.
 * That suits trees whose nodes each draw their own columns, and most of which are tiny.
 * Sums are doubles, added in the order of the rows by one thread, so they never vary. */
#ifndef BC_TALLY_H
#define BC_TALLY_H

#include "grow/split.h"

/* What a split lowers: weighted squared error, Gini impurity, or the weight of the wrong rows. */
typedef enum { BC_VARIANCE, BC_GINI, BC_ERROR } bc_impurity;

/* A leaf this large tallies neighbouring rows in separate copies, so they do not wait in turn. */
enum { BC_TALLY_COPIES = 4, BC_COPIED_ROWS = 4096 };

typedef double bc_pair __attribute__((vector_size(16)));

/* One leaf's rows, side by side. Two classes under Gini are a quantity of 0 or 1. */
typedef struct {
  int32_t count;
  const uint32_t *rows;
  int32_t class_count; /* among these rows; 0 for a quantity */
  int32_t copies;
  const bc_pair *pairs;  /* a quantity: each row's weight times its deviation, and its weight */
  const double *weights; /* classes */
  const uint16_t *slots; /* classes: each row's class, plus its copy times `class_count` */
  const double *class_weights;
  double weight, gain_factor;
} bc_tally_rows;

/* One thread's scratch. Its cells, counts and marks are zero between calls. */
typedef struct {
  bc_criterion criterion;
  bc_impurity impurity;
  double *cells, *groups, *left;
  int32_t *counts, *group_counts;
  uint64_t *marks;
  uint16_t *group_bins;
  void *bins;
} bc_tally;

/* The most cells in which a column's tally is copied. */
enum { BC_COPIED_CELLS = 1 << 12 };

void bc_tally_take(bc_tally *tally, bc_arena *arena, int64_t row_count, int32_t most_bins,
                   int32_t class_count);

/* Replaces `best` if the column has a split that gains more. A category has at most
 * BC_SPLIT_LEVELS levels. `left` is not filled in, and `missing_left` only if `saw_missing`.
 * Returns false if the column has one value in all the rows. */
bool bc_try_best_cut(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                     int32_t number, bc_split *best);

/* The same for one split drawn at random. */
bool bc_try_random_cut(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                       int32_t number, uint64_t seed, bc_split *best);

#endif
