/* The constant that minimises the quantile or Huber loss of some values, whatever their order. */
#ifndef BC_LOCATION_H
#define BC_LOCATION_H

#include "base/common.h"

typedef struct {
  double quantile;
  double
      huber_delta; /* if not 0, the mean deviation from the quantile, clipped at this, is added */
} bc_location_rule;

/* Weights with a mean of about 1, as whole numbers whose sums over `row_count` rows are exact. */
BC_INLINE double bc_whole_weight(double weight, int64_t row_count) {
  double scale = (double)((INT64_C(1) << 50) >> (63 - __builtin_clzll((uint64_t)row_count | 1)));
  return bc_integer_to_double(bc_round_to_integer(BC_MAX(weight * scale, 1)));
}

/* Overwrites `values` and reorders `weights`, which are whole or NULL. `count` is above 0.
 * Where a stretch of values minimises the loss, the result is its middle. */
double bc_find_location(const bc_location_rule *rule, double *values, double *weights,
                        int64_t count);

#endif
