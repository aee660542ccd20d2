/* Reads each sampler's cut-offs from the probe. */
#include "sample/sampler.h"

#include <math.h>

int32_t bc_probe_size(const bc_sampler *sampler) {
  bool has_cut_off = sampler->kind == BC_SAMPLE_GOSS || sampler->kind == BC_SAMPLE_MVS;
  return has_cut_off ? BC_PROBE_ROWS : BC_PROBE_ROWS / 8;
}

static void plan_goss(const bc_sampler *sampler, const bc_magnitudes *gradient, bc_draw *draw) {
  double wanted = sampler->top_share * gradient->total;
  int32_t above, bucket = bc_bucket_at_rank(gradient, wanted, &above);
  draw->top_above = bc_bucket_top(gradient, bucket);
  draw->tie_above = bc_bucket_top(gradient, bucket + 1);
  draw->tie_share = (float)((wanted - above) / BC_MAX(gradient->counts[bucket], 1));
  draw->chance = (float)BC_MIN(1, sampler->share / (1 - sampler->top_share));
}

/* The importance from which rows are always kept, so that `wanted` of them are expected. */
static double certain_importance(const bc_magnitudes *importance, double wanted) {
  double below = bc_magnitude_sum(importance);
  for (int32_t bucket = 0; bucket < BC_MAGNITUDE_BUCKETS; bucket++) {
    double top = bc_bucket_top(importance, bucket);
    if (top * wanted <= below) return below / wanted;
    below -= top * importance->counts[bucket];
    wanted -= importance->counts[bucket];
  }
  return 0;
}

/* False if the probe saw too little to go by. */
static bool plan_mvs(const bc_sampler *sampler, const bc_probe *probe, bc_draw *draw) {
  double hessian_weight =
      bc_magnitude_sum(&probe->gradient) / bc_magnitude_sum(&probe->hessian) / 2;
  if (!isnormal((float)hessian_weight)) return false;
  float values[BC_PROBE_ROWS], largest = 0;
  for (int32_t i = 0; i < probe->count; i++) {
    double gradient = probe->gradient_rows[i], hessian = probe->hessian_rows[i] * hessian_weight;
    values[i] = (float)sqrt(gradient * gradient + hessian * hessian);
    largest = BC_MAX(largest, values[i]);
  }
  bc_magnitudes importance;
  bc_count_magnitudes(&importance, values, probe->count, largest);
  double certain = certain_importance(&importance, sampler->share * probe->count);
  draw->gradient_factor = (float)(1 / certain);
  draw->hessian_factor = (float)(hessian_weight / certain);
  return certain > 0 && isnormal(draw->gradient_factor) && isnormal(draw->hessian_factor);
}

bc_draw bc_plan_draw(const bc_sampler *sampler, const bc_probe *probe, uint64_t seed) {
  bc_draw draw = {.kind = sampler->kind, .seed = seed, .chance = (float)sampler->share};
  if (draw.kind == BC_SAMPLE_GOSS)
    plan_goss(sampler, &probe->gradient, &draw);
  else if (sampler->share >= 1 || (draw.kind == BC_SAMPLE_MVS && !plan_mvs(sampler, probe, &draw)))
    draw.kind = BC_SAMPLE_NONE;
  return draw;
}

void bc_weighted_bounds(const bc_draw *draw, double bounds[2]) {
  switch (draw->kind) {
    case BC_SAMPLE_NONE: break;
    case BC_SAMPLE_UNIFORM:
      bounds[0] /= draw->chance;
      bounds[1] /= draw->chance;
      break;
    case BC_SAMPLE_GOSS:
      bounds[0] = BC_MAX(bounds[0], BC_MIN(bounds[0], draw->top_above) / draw->chance);
      bounds[1] /= draw->chance;
      break;
    case BC_SAMPLE_MVS:
      bounds[0] = BC_MAX(bounds[0], 1.0 / draw->gradient_factor);
      bounds[1] = BC_MAX(bounds[1], 1.0 / draw->hessian_factor);
      break;
  }
}
