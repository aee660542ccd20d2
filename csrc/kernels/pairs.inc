/* LambdaRank's pairs within one query. Sums go by a fixed number of lanes on every target. */

BC_INLINE float add_lanes(const float *lanes) {
  return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
         ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

static double rank_pairs(const float *restrict lags, const float *restrict gains,
                         const float *restrict discounts, int32_t count, int32_t cut,
                         float *restrict gradients, float *restrict hessians) {
  /* A pair whose scores lie far apart is hard to swap, and counts for less. */
  const float nearness = lags[count - 1] > 0 ? 0.01f : 1;
  float pulls[BC_PAIR_LANES] = {0};
  memset(gradients, 0, (size_t)bc_round_up(count, BC_PAIR_LANES) * sizeof *gradients);
  memset(hessians, 0, (size_t)bc_round_up(count, BC_PAIR_LANES) * sizeof *hessians);
  for (int32_t upper = 0; upper < BC_MIN(count - 1, cut); upper++) {
    const float lag = lags[upper], gain = gains[upper], discount = discounts[upper];
    float gradient[BC_PAIR_LANES] = {0}, hessian[BC_PAIR_LANES] = {0};
    for (int32_t first = (upper + 1) & -BC_PAIR_LANES; first < count; first += BC_PAIR_LANES)
#pragma GCC unroll 1
      for (int32_t lane = 0; lane < BC_PAIR_LANES; lane++) {
        const int32_t lower = first + lane;
        float apart = fabsf(lags[lower] - lag), gain_apart = gain - gains[lower];
        float odds = float_decay(-BC_MIN(apart, 30));
        float stake = gain_apart * (discount - discounts[lower]) /
                      ((nearness + apart) * (1 + odds) * (1 + odds));
        stake = ((lower > upper) & (lower < count)) ? stake : 0;
        float pull = stake * (1 + odds) * (gain_apart > 0 ? odds : 1);
        float curvature = fabsf(stake) * odds;
        gradient[lane] -= pull, gradients[lower] += pull;
        hessian[lane] += curvature, hessians[lower] += curvature;
        pulls[lane] += fabsf(pull);
      }
    gradients[upper] += add_lanes(gradient);
    hessians[upper] += add_lanes(hessian);
  }
  return 2.0 * add_lanes(pulls);
}
