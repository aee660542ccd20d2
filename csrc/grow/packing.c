/* The scale follows a high quantile, so that an outlier cannot round all other rows to zero.
 * What lies beyond it is not lost: shards.c lists it as excess. */
#include "grow/packing.h"

#include <math.h>

/* More rows to a word mean fewer flushes, but fewer bits for each row's value. */
static int count_bits(int64_t row_count) {
  int bits = row_count < 1 << 16 ? BC_MIN(bc_bit_length(row_count), 12) : 14;
  return BC_MAX(bits, 8);
}

int32_t bc_rows_per_word(int64_t row_count) { return (1 << count_bits(row_count)) - 1; }

double bc_scale_within(double bound, int bits) {
  enum { LOWEST_EXPONENT = -100 }; /* keeps the scale a finite float */
  int exponent;
  if (frexp(bound, &exponent) == 0.5) exponent--;
  return ldexp(1, bits - BC_MAX(exponent, LOWEST_EXPONENT));
}

static double usual_bound(const bc_magnitudes *magnitudes) {
  int32_t above, outliers = BC_MAX(magnitudes->total / 256, BC_MIN(magnitudes->total / 4, 4));
  double quantile = bc_bucket_top(magnitudes, bc_bucket_at_rank(magnitudes, outliers, &above));
  /* Two bits are a fair price for having no excess rows at all. */
  return BC_MIN(4 * BC_MAX(quantile, 0), magnitudes->largest);
}

bc_packing bc_choose_packing(const bc_probe *probe, const bc_draw *draw, int64_t row_count,
                             uint64_t seed) {
  const int row_bits = count_bits(row_count), value_bits = BC_MIN((63 - 3 * row_bits) / 2, 16);
  double usual[] = {usual_bound(&probe->gradient), usual_bound(&probe->hessian)};
  double largest[] = {probe->gradient.largest, probe->hessian.largest};
  bc_weighted_bounds(draw, usual);
  bc_weighted_bounds(draw, largest);
  float scales[2];
  for (int i = 0; i < 2; i++) {
    double exact = bc_scale_within(largest[i], 51 - bc_bit_length(row_count));
    scales[i] = (float)BC_MIN(bc_scale_within(usual[i], value_bits), exact);
  }
  return (bc_packing){.gradient_scale = scales[0],
                      .hessian_scale = scales[1],
                      .limit = (float)(1 << value_bits),
                      .gradient_shift = 2 * row_bits + value_bits,
                      .hessian_shift = row_bits,
                      .max_rows = bc_rows_per_word(row_count),
                      .seed = seed};
}
