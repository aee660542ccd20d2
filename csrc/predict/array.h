/* Scores a two-dimensional array of numbers where it lies. Its fixed cost is small enough for
 * single rows. Read-only once made, so threads can share it. */
#ifndef BC_ARRAY_H
#define BC_ARRAY_H

#include "data/binner.h"
#include "predict/row.h"

/* How one of the router's columns comes from the array. */
typedef struct {
  int32_t position;
  bool truncates;        /* fractions are dropped */
  double missing_within; /* numbers this near to 0 are missing; negative for none */
  /* A category's edges are its levels, in order. These have each level, and then its bin. */
  const double *levels;
  const uint16_t *level_bins;
  int32_t level_count;
} bc_array_column;

typedef struct {
  const bc_router *router;
  const bc_row_router *rows;
  const bc_column *shapes; /* as the router knows them */
  const bc_binner *binner; /* with every column numeric */
  const bc_array_column *columns;
  const double *starting_scores;
  int32_t outputs;
} bc_array_scorer;

/* `first_column` is the array's column 0. Writes scores as outputs x rows. */
bc_status bc_score_array(const bc_array_scorer *scorer, const bc_values *first_column,
                         int64_t column_stride, int64_t row_count, double *scores, bc_pool *pool);

#endif
