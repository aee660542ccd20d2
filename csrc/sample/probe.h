/* A look at a few rows' gradients, kept as counts.
 * Rounding scales and sampling cut-offs are read from it, with no sort. */
#ifndef BC_PROBE_H
#define BC_PROBE_H

#include "base/team.h"

enum { BC_PROBE_ROWS = 4096, BC_MAGNITUDE_BUCKETS = 1024 };

/* Bucket 0 holds the largest magnitudes. Each is about 2% wide; the last reaches down to zero. */
typedef struct {
  float largest;
  int32_t total;
  int32_t counts[BC_MAGNITUDE_BUCKETS];
} bc_magnitudes;

typedef struct {
  int32_t count;
  float gradient_rows[BC_PROBE_ROWS], hessian_rows[BC_PROBE_ROWS];
  bc_magnitudes gradient, hessian;
} bc_probe;

/* One output's gradients and hessians. Rows that `included` (may be NULL) leaves out hold zeros. */
typedef struct {
  const float *gradients, *hessians;
  const uint8_t *included;
  int64_t table_rows;
  bc_team *team;
  float largest[2]; /* |gradient|, hessian; in the whole table */
} bc_derivatives;

bc_status bc_probe_rows(bc_probe *probe, const bc_derivatives *rows, int32_t wanted, uint64_t seed);

/* No magnitude may exceed `largest`. */
void bc_count_magnitudes(bc_magnitudes *magnitudes, const float *values, int32_t count,
                         float largest);
/* The bucket's magnitudes are at most this, and above the next bucket's top. */
float bc_bucket_top(const bc_magnitudes *magnitudes, int32_t bucket);
/* The first bucket that brings the count past `rank`; `above` is the count before it. */
int32_t bc_bucket_at_rank(const bc_magnitudes *magnitudes, double rank, int32_t *above);
double bc_magnitude_sum(const bc_magnitudes *magnitudes);

#endif
