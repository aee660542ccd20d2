/* The row samplers. Each gives every row a chance of shaping the next tree; a kept row counts
 * for the inverse of its chance, so sums over the sample are unbiased. */
#ifndef BC_SAMPLER_H
#define BC_SAMPLER_H

#include "kernels/types.h"
#include "sample/probe.h"

typedef struct {
  bc_sampling kind;
  double share;     /* of all rows; for GOSS, those drawn from below the top */
  double top_share; /* GOSS */
} bc_sampler;

/* How many rows the probe should look at. */
int32_t bc_probe_size(const bc_sampler *sampler);

bc_draw bc_plan_draw(const bc_sampler *sampler, const bc_probe *probe, uint64_t seed);

/* Turns bounds on rows' |gradient| and hessian into bounds on the same after weighting. */
void bc_weighted_bounds(const bc_draw *draw, double bounds[2]);

#endif
