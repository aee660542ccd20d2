/* Builds one leaf's histogram on all threads.
 * Many rows are shared out by row, each thread summing into its own histogram until
 * bc_builder_merge; few rows, or many columns, are shared out by column. */
#ifndef BC_BUILDER_H
#define BC_BUILDER_H

#include "grow/accumulate.h"

typedef struct {
  _Alignas(BC_CACHE_LINE) bc_slots slots;
  uint32_t *rows;
  bc_planes partial;
  bool has_sums;
} bc_builder_worker;

typedef struct {
  const bc_layout *layout;
  const bc_shards *shards;
  bc_pool *pool;
  int worker_count;
  bc_builder_worker *workers;
  int32_t part_count, *part_bounds; /* runs of groups, for sharing out by column */
  int64_t row_mode_from;            /* leaves with this many rows are shared out by row */

  /* The current leaf. */
  int32_t leaf;
  int64_t row_count, slice_count;
  const bc_packing *packing;
  const uint8_t *live;
  bc_planes out;
} bc_builder;

void bc_builder_take(bc_builder *builder, bc_arena *arena, const bc_layout *layout,
                     const bc_shards *shards, bc_pool *pool);

/* The sums of the `live` features reach `out` once they have been merged. */
void bc_builder_sum(bc_builder *builder, int32_t leaf, const bc_packing *packing,
                    const uint8_t *live, bc_planes out);
/* Threads may merge separate runs of features at once. */
void bc_builder_merge(const bc_builder *builder, int32_t first_feature, int32_t end_feature);

#endif
