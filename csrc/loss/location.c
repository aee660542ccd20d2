/* Quickselect with no branch in its loops. Pivots are drawn at random, so no order is slow. */
#include "loss/location.h"

#include <math.h>

#include "base/random.h"
#include "kernels/kernels.h"
#include "loss/shared_quantiles.h"

typedef struct {
  int64_t count;
  double weight;
} part;

/* Moves the values below `limit` to the front. */
BC_INLINE part move_below(double *values, double *weights, int64_t count, double limit) {
  int64_t below = 0;
  for (int64_t i = 0; i < count; i++) {
    double value = values[i];
    values[i] = values[below];
    values[below] = value;
    if (weights) {
      double weight = weights[i];
      weights[i] = weights[below];
      weights[below] = weight;
    }
    below += value < limit;
  }
  return (part){below, weights ? bc_kernels->exact_sum(weights, NULL, below, NULL) : (double)below};
}

/* A little past the wanted rank, towards the middle, so that most values fall away at once. */
static double choose_pivot(const double *values, int64_t count, double rank_share) {
  enum { MOST = 31 };
  double sorted[MOST];
  const int size = count > 2048 ? MOST : count > 64 ? 7 : 1;
  for (int i = 0, at; i < size; i++) {
    double value = values[bc_random_below((uint64_t)count, (uint64_t)i, (uint32_t)count)];
    for (at = i; at && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
    sorted[at] = value;
  }
  return sorted[(int)((0.1 + 0.8 * BC_MIN(rank_share, 1)) * size)];
}

BC_INLINE double find_quantile(double *values, double *weights, int64_t count, double quantile) {
  double total = weights ? bc_kernels->exact_sum(weights, NULL, count, NULL) : (double)count;
  double wanted = quantile * total, next = NAN; /* the least value that has fallen away above */
  for (;;) {
    double pivot = choose_pivot(values, count, wanted / total);
    part low = move_below(values, weights, count, pivot);
    if (low.count && wanted <= low.weight) {
      count = low.count, total = low.weight, next = pivot;
      continue;
    }
    if (!low.count) {
      low = move_below(values, weights, count, nextafter(pivot, INFINITY));
      if (wanted < low.weight || !low.count) return pivot;
      if (wanted == low.weight || low.count == count) {
        for (int64_t i = low.count; i < count; i++) next = fmin(next, values[i]);
        return isnan(next) ? pivot : bc_halfway(pivot, next);
      }
    }
    values += low.count, count -= low.count, wanted -= low.weight, total -= low.weight;
    if (weights) weights += low.count;
  }
}

static double clipped_mean(double *values, const double *weights, int64_t count, double centre,
                           double delta, bc_team *team) {
  for (int64_t i = 0; i < count; i++) {
    double deviation = BC_MIN(values[i] - centre, delta);
    values[i] = BC_MAX(deviation, -delta);
  }
  double total = weights ? bc_kernels->exact_sum(weights, NULL, count, NULL) : (double)count;
  bc_team_merge(team, &total, 1, BC_ADD_WHOLE_DOUBLES);
  return total ? bc_kernels->exact_sum(values, weights, count, team) / total : 0;
}

typedef struct {
  const bc_location_rule *rule;
  const bc_value_runs *runs;
  bc_team *team;
  double *out;
} location_job;

static void locate_runs(void *context, int64_t begin, int64_t end, int worker) {
  const location_job *job = context;
  const double quantile = job->rule->quantile, delta = job->rule->huber_delta;
  (void)worker;
  for (int64_t r = begin; r < end; r++) {
    const int32_t first = job->runs->starts[r], count = job->runs->starts[r + 1] - first;
    double *values = job->runs->values + first;
    double *weights = job->runs->weights ? job->runs->weights + first : NULL;
    double centre = job->team ? job->out[r]
                    : !count  ? 0
                    : weights ? find_quantile(values, weights, count, quantile)
                              : find_quantile(values, NULL, count, quantile);
    /* Adding even zero turns -0.0 into 0.0, and which of them was met is chance. */
    job->out[r] =
        centre + (delta ? clipped_mean(values, weights, count, centre, delta, job->team) : 0);
  }
}

bc_status bc_find_locations(const bc_location_rule *rule, const bc_value_runs *runs, bc_team *team,
                            bc_pool *pool, double *out) {
  const bc_status status = team ? bc_shared_quantiles(runs, rule->quantile, team, out) : BC_OK;
  if (status) return status;
  bc_pool_run(team ? NULL : pool, runs->count, 1, locate_runs,
              &(location_job){rule, runs, team, out});
  return bc_team_status(team);
}
