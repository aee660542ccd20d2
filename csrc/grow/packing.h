/* Chooses how one tree's gradients and hessians are rounded to integers. */
#ifndef BC_PACKING_H
#define BC_PACKING_H

#include "sample/sampler.h"

/* `row_count` is the whole table's, since every shard must pack alike. */
bc_packing bc_choose_packing(const bc_probe *probe, const bc_draw *draw, int64_t row_count,
                             uint64_t seed);

/* The most rows that any packing for a table of this size adds up in one word. */
int32_t bc_rows_per_word(int64_t row_count);

/* The largest power of two that keeps `bound` times it within 2^bits. */
double bc_scale_within(double bound, int bits);

#endif
