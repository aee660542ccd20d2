/* Gradients and hessians to integers: few bits to choose splits, many for leaf values. */

static void measure_rows(float *restrict gradients, float *restrict hessians,
                         const uint8_t *restrict included, int64_t count, float largest[2]) {
  if (included)
    for (int64_t i = 0; i < count; i++) {
      uint32_t keep = included[i] ? UINT32_MAX : 0;
      gradients[i] = bc_bits_float(bc_float_bits(gradients[i]) & keep);
      hessians[i] = bc_bits_float(bc_float_bits(hessians[i]) & keep);
    }
  /* Magnitudes order as their bits do, and an integer maximum vectorises. */
  int32_t gradient = (int32_t)bc_float_bits(largest[0]);
  int32_t hessian = (int32_t)bc_float_bits(largest[1]);
  for (int64_t i = 0; i < count; i++) {
    gradient = BC_MAX(gradient, (int32_t)(bc_float_bits(gradients[i]) & INT32_MAX));
    hessian = BC_MAX(hessian, (int32_t)(bc_float_bits(hessians[i]) & INT32_MAX));
  }
  largest[0] = bc_bits_float((uint32_t)gradient);
  largest[1] = bc_bits_float((uint32_t)hessian);
}

/* Rounds up with a chance equal to the fraction, in 14-bit fixed point. */
enum { FRACTION_BITS = 14 };
BC_INLINE int32_t round_at_random(float value, uint32_t noise) {
  int32_t fixed = (int32_t)(value * (1 << FRACTION_BITS));
  return (fixed + (int32_t)(noise & ((1 << FRACTION_BITS) - 1))) >> FRACTION_BITS;
}

static int32_t pack_rows(const float *restrict gradients, const float *restrict hessians,
                         const uint32_t *restrict rows, int32_t count, const bc_packing *packing,
                         uint64_t *restrict words, bc_sums *total, uint32_t *clipped) {
  const bc_packing p = *packing;
  int32_t gradient_sum = 0, hessian_sum = 0, any_clipped = 0;
  for (int32_t i = 0; i < count; i++) {
    float gradient = gradients[i] * p.gradient_scale, hessian = hessians[i] * p.hessian_scale;
    float kept_gradient = BC_MIN(gradient, p.limit);
    kept_gradient = BC_MAX(kept_gradient, -p.limit);
    float kept_hessian = BC_MIN(hessian, p.limit);
    any_clipped |= (kept_gradient != gradient) | (kept_hessian != hessian);
    uint32_t noise = bc_random_for_row(p.seed, rows[i]);
    int32_t whole_gradient = round_at_random(kept_gradient, noise);
    int32_t whole_hessian = round_at_random(kept_hessian, noise >> 16);
    gradient_sum += whole_gradient;
    hessian_sum += whole_hessian;
    /* The gradient starts in the upper half and the hessian ends in the lower. */
    words[i] = (uint64_t)((uint32_t)whole_gradient << (p.gradient_shift - 32)) << 32 |
               ((uint32_t)whole_hessian << p.hessian_shift | 1);
  }
  total->gradient += gradient_sum;
  total->hessian += hessian_sum;
  total->count += count;
  if (!any_clipped) return 0;
  uint8_t marks[BC_BLOCK_ROWS] = {0};
  for (int32_t i = 0; i < count; i++) {
    float size = BC_MAX(fabsf(gradients[i]) * p.gradient_scale, hessians[i] * p.hessian_scale);
    marks[i] = size > p.limit ? 0xff : 0;
  }
  return list_marked(marks, count, 0, clipped);
}

static void sum_leaves(const float *restrict gradients, const float *restrict hessians,
                       const uint8_t *restrict included, const uint32_t *restrict leaves,
                       int32_t count, const double scales[2], bc_leaf_sums *restrict sums) {
  int64_t pairs[2 * BC_BLOCK_ROWS];
  uint32_t offsets[BC_BLOCK_ROWS];
  const double gradient_scale = scales[0], hessian_scale = scales[1];
  for (int32_t i = 0; i < count; i++) {
    pairs[2 * i] = bc_round_to_integer(gradients[i] * gradient_scale);
    pairs[2 * i + 1] = bc_round_to_integer(hessians[i] * hessian_scale);
    uint32_t entry = (leaves[i] + 1) * BC_LEAF_COPIES + (uint32_t)i % BC_LEAF_COPIES;
    offsets[i] = entry * (uint32_t)sizeof *sums;
  }
  if (included)
    for (int32_t i = 0; i < count; i++) offsets[i] &= included[i] ? UINT32_MAX : 0;
#pragma GCC unroll 4
  for (int32_t i = 0; i < count; i++)
    add_pair_and_one((int64_t *)((char *)sums + offsets[i]), pairs + 2 * i);
}
