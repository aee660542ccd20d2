/* The constant that minimises the quantile or Huber loss of some values, whatever their order. */
#ifndef BC_LOCATION_H
#define BC_LOCATION_H

#include "base/pool.h"
#include "base/team.h"

typedef struct {
  double quantile;
  /* If not 0, the mean deviation from the quantile, clipped at this, is added. */
  double huber_delta;
} bc_location_rule;

/* Weights with a mean of about 1, as whole numbers whose sums over `row_count` rows are exact. */
BC_INLINE double bc_whole_weight(double weight, int64_t row_count) {
  double scale = (double)((INT64_C(1) << 50) >> (bc_bit_length(row_count) - 1));
  return bc_integer_to_double(bc_round_to_integer(BC_MAX(weight * scale, 1)));
}

BC_INLINE double bc_halfway(double low, double high) { return low + (high - low) / 2; }

/* Run r is entries [starts[r], starts[r + 1]). */
typedef struct {
  double *values, *weights; /* the weights are whole, or NULL */
  const int32_t *starts;
  int32_t count;
} bc_value_runs;

/* Each run's location over all of the team, or 0 if it is empty. Overwrites the runs.
 * Where a stretch of values minimises the loss, the result is its middle. */
bc_status bc_find_locations(const bc_location_rule *rule, const bc_value_runs *runs, bc_team *team,
                            bc_pool *pool, double *out);

#endif
