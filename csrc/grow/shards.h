/* The rows that shape the current tree, in contiguous shards that are worked on independently.
 * Within a shard, each leaf's rows are a range of `rows`, in ascending order. */
#ifndef BC_SHARDS_H
#define BC_SHARDS_H

#include "base/arena.h"
#include "base/pool.h"
#include "data/layout.h"
#include "sample/probe.h"

/* What a row's word could not hold, in quanta. */
typedef struct {
  uint32_t row;
  float gradient, hessian;
} bc_excess;

typedef struct {
  int32_t begin, count;               /* in `rows` */
  int32_t excess_begin, excess_count; /* in the shard's `excess` */
} bc_range;

typedef struct {
  _Alignas(BC_CACHE_LINE) int32_t first_row, end_row;
  uint32_t shift;   /* to the table's row numbers, which all randomness goes by */
  bc_range *ranges; /* by leaf */
  bc_arena arena;   /* holds only `excess` */
  bc_excess *excess;
  int64_t excess_capacity;
  bc_sums total;
  bool failed;
} bc_shard;

typedef struct {
  int32_t count;
  bc_shard *shards;
  uint32_t *rows;
  uint32_t *spare; /* one entry per row, free for other uses between trees */
  uint64_t *words; /* by row number */
} bc_shards;

void bc_shards_take(bc_shards *shards, bc_arena *arena, const bc_layout *layout, int threads,
                    int32_t max_leaves);
void bc_shards_release(bc_shards *shards);

/* Draws and packs the rows, puts them all in leaf 0, and gives the team's total. */
bc_status bc_shards_load(bc_shards *shards, const bc_derivatives *derivatives, const bc_draw *draw,
                         const bc_packing *packing, bc_sums *total, bc_pool *pool);

int64_t bc_leaf_rows(const bc_shards *shards, int32_t leaf);

#endif
