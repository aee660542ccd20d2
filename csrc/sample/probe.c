/* Buckets are ranges of a float's bits, which rise with its magnitude. */
#include "sample/probe.h"

#include <math.h>

#include "base/random.h"

enum { BUCKET_SHIFT = 18 }; /* 32 buckets to an octave */

void bc_count_magnitudes(bc_magnitudes *magnitudes, const float *values, int32_t count,
                         float largest) {
  *magnitudes = (bc_magnitudes){.largest = largest, .total = count};
  for (int32_t i = 0; i < count; i++) {
    uint32_t bucket = (bc_float_bits(largest) - bc_float_bits(fabsf(values[i]))) >> BUCKET_SHIFT;
    magnitudes->counts[BC_MIN(bucket, BC_MAGNITUDE_BUCKETS - 1)]++;
  }
}

bc_status bc_probe_rows(bc_probe *probe, const bc_derivatives *rows, int32_t wanted,
                        uint64_t seed) {
  const uint32_t SEEN = UINT32_C(1) << 31; /* in place of the hessian's sign */
  const int64_t stretches = BC_MIN(wanted, rows->table_rows);
  uint64_t words[BC_PROBE_ROWS];
  int32_t count = 0, cursor = 0;
  for (int64_t i = 0; i < stretches; i++) {
    const int64_t row =
        bc_team_own_row(rows->team, bc_spread_row(seed, i, stretches, rows->table_rows), &cursor);
    words[i] = row < 0 || (rows->included && !rows->included[row])
                   ? 0
                   : (uint64_t)bc_float_bits(rows->gradients[row]) << 32 |
                         bc_float_bits(rows->hessians[row]) | SEEN;
  }
  const bc_status status = bc_team_merge(rows->team, words, stretches, BC_ADD_INTEGERS);
  for (int64_t i = 0; i < stretches; i++) {
    probe->gradient_rows[count] = bc_bits_float((uint32_t)(words[i] >> 32));
    probe->hessian_rows[count] = bc_bits_float((uint32_t)words[i] & ~SEEN);
    count += words[i] != 0;
  }
  probe->count = count;
  bc_count_magnitudes(&probe->gradient, probe->gradient_rows, count, rows->largest[0]);
  bc_count_magnitudes(&probe->hessian, probe->hessian_rows, count, rows->largest[1]);
  return status;
}

float bc_bucket_top(const bc_magnitudes *magnitudes, int32_t bucket) {
  int64_t bits = (int64_t)bc_float_bits(magnitudes->largest) - ((int64_t)bucket << BUCKET_SHIFT);
  return bits < 0 || bucket >= BC_MAGNITUDE_BUCKETS ? -1 : bc_bits_float((uint32_t)bits);
}

int32_t bc_bucket_at_rank(const bc_magnitudes *magnitudes, double rank, int32_t *above) {
  int32_t bucket = 0, count = 0;
  while (bucket < BC_MAGNITUDE_BUCKETS - 1 && count < magnitudes->total &&
         count + magnitudes->counts[bucket] <= rank)
    count += magnitudes->counts[bucket++];
  *above = count;
  return magnitudes->total ? bucket : 0;
}

double bc_magnitude_sum(const bc_magnitudes *magnitudes) {
  double sum = 0;
  for (int32_t bucket = 0, seen = 0; seen < magnitudes->total; seen += magnitudes->counts[bucket++])
    sum += magnitudes->counts[bucket] * (double)bc_bucket_top(magnitudes, bucket);
  return sum;
}
