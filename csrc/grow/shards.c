/* Fills the shards at the start of a tree. */
#include "grow/shards.h"

#include <math.h>

#include "base/random.h"
#include "kernels/kernels.h"

/* Several per thread, because a sorted table puts a leaf's rows into few of them. */
static int64_t even_shard_count(int64_t rows, int64_t threads) {
  enum { SHARDS_PER_THREAD = 4, FEWEST_ROWS = 4096, CACHED_ROWS = 32768 };
  const int64_t count = threads * BC_MIN(SHARDS_PER_THREAD, 1 + rows / threads / CACHED_ROWS);
  if (threads > 1 && count * FEWEST_ROWS <= rows) return count;
  return BC_MAX(1, BC_MIN(threads, rows / FEWEST_ROWS));
}

/* Even shards, cut again wherever the rows are not neighbours in the table. */
void bc_shards_take(bc_shards *shards, bc_arena *arena, const bc_layout *layout, int threads,
                    int32_t max_leaves) {
  const int64_t rows = layout->matrix->row_count, even = even_shard_count(rows, threads);
  const bc_team *team = layout->team;
  const bc_stretch whole = {rows, 0}, *stretch = team ? team->stretches : &whole;
  *shards =
      (bc_shards){.shards = BC_TAKE(arena, bc_shard, even + (team ? team->stretch_count : 0)),
                  .rows = BC_TAKE(arena, uint32_t, rows),
                  .spare = BC_TAKE(arena, uint32_t, rows),
                  .words = BC_TAKE(arena, uint64_t, rows)};
  for (int64_t first = 0, cut = 1, end; first < rows && !arena->failed; first = end) {
    end = BC_MIN(rows * cut / even, stretch->end_row);
    shards->shards[shards->count++] = (bc_shard){.first_row = (int32_t)first,
                                                 .end_row = (int32_t)end,
                                                 .shift = (uint32_t)stretch->shift,
                                                 .ranges = BC_TAKE(arena, bc_range, max_leaves)};
    cut += end == rows * cut / even;
    stretch += end == stretch->end_row;
  }
}

void bc_shards_release(bc_shards *shards) {
  for (int32_t s = 0; s < shards->count; s++) bc_arena_free(&shards->shards[s].arena);
}

int64_t bc_leaf_rows(const bc_shards *shards, int32_t leaf) {
  int64_t rows = 0;
  for (int32_t s = 0; s < shards->count; s++) rows += shards->shards[s].ranges[leaf].count;
  return rows;
}

typedef struct {
  bc_shards *shards;
  const bc_derivatives *derivatives;
  const bc_draw *draw;
  const bc_packing *packing;
} load_job;

static bool make_room_for_excess(bc_shard *shard, int32_t more) {
  int64_t needed = (int64_t)shard->ranges[0].excess_count + more;
  if (needed <= shard->excess_capacity) return true;
  bc_arena larger = {0};
  bc_excess *grown = BC_TAKE(&larger, bc_excess, 2 * needed);
  if (!grown) return false;
  if (shard->excess) memcpy(grown, shard->excess, (size_t)(needed - more) * sizeof *grown);
  bc_arena_free(&shard->arena);
  shard->arena = larger;
  shard->excess = grown;
  shard->excess_capacity = 2 * needed;
  return true;
}

static float excess_over(float value, float limit) {
  return fabsf(value) > limit ? rintf(value - copysignf(limit, value)) : 0;
}

static void pack_block(bc_shard *shard, const bc_packing *packing, const float *gradients,
                       const float *hessians, const uint32_t *rows, int32_t count,
                       uint64_t *words) {
  uint32_t clipped[BC_BLOCK_ROWS];
  bc_packing shifted = *packing;
  shifted.seed = bc_shift_rows(packing->seed, shard->shift);
  int32_t found = bc_kernels->pack_rows(gradients, hessians, rows, count, &shifted, words,
                                        &shard->total, clipped);
  if (found && !make_room_for_excess(shard, found)) shard->failed = true;
  for (int32_t k = 0; k < found && !shard->failed; k++) {
    uint32_t i = clipped[k];
    bc_excess excess = {rows[i],
                        excess_over(gradients[i] * packing->gradient_scale, packing->limit),
                        excess_over(hessians[i] * packing->hessian_scale, packing->limit)};
    shard->excess[shard->ranges[0].excess_count++] = excess;
    shard->total.gradient += excess.gradient;
    shard->total.hessian += excess.hessian;
  }
}

static void load_every_row(const load_job *job, bc_shard *shard) {
  for (int64_t first = shard->first_row; first < shard->end_row; first += BC_BLOCK_ROWS) {
    int32_t count = (int32_t)BC_MIN(BC_BLOCK_ROWS, shard->end_row - first);
    uint32_t *rows = job->shards->rows + first;
    for (int32_t i = 0; i < count; i++) rows[i] = (uint32_t)first + (uint32_t)i;
    pack_block(shard, job->packing, job->derivatives->gradients + first,
               job->derivatives->hessians + first, rows, count, job->shards->words + first);
  }
  shard->ranges[0].count = shard->end_row - shard->first_row;
}

/* Drawn rows wait here until there are enough to fill the kernel's vectors. */
typedef struct {
  int32_t count;
  float gradients[BC_BLOCK_ROWS], hessians[BC_BLOCK_ROWS], chances[BC_BLOCK_ROWS];
} drawn_rows;

static void pack_drawn(const load_job *job, bc_shard *shard, drawn_rows *drawn) {
  const int32_t count = drawn->count;
  const uint32_t *rows = job->shards->rows + shard->first_row + shard->ranges[0].count;
  uint64_t words[BC_BLOCK_ROWS], *by_row = job->shards->words;
  for (int32_t i = 0; i < count; i++) {
    drawn->gradients[i] /= drawn->chances[i];
    drawn->hessians[i] /= drawn->chances[i];
  }
  pack_block(shard, job->packing, drawn->gradients, drawn->hessians, rows, count, words);
  for (int32_t i = 0; i < count; i++) by_row[rows[i]] = words[i];
  shard->ranges[0].count += count;
  drawn->count = 0;
}

static void load_drawn_rows(const load_job *job, bc_shard *shard) {
  const bc_derivatives all = *job->derivatives;
  uint32_t kept[BC_BLOCK_ROWS], *next = job->shards->rows + shard->first_row;
  float chances[BC_BLOCK_ROWS];
  drawn_rows drawn;
  drawn.count = 0;
  for (int64_t first = shard->first_row; first < shard->end_row; first += BC_BLOCK_ROWS) {
    int32_t found = bc_kernels->select_rows(
        job->draw, all.gradients + first, all.hessians + first,
        all.included ? all.included + first : NULL, (uint32_t)first + shard->shift,
        (int32_t)BC_MIN(BC_BLOCK_ROWS, shard->end_row - first), chances, kept);
    if (drawn.count + found > BC_BLOCK_ROWS) pack_drawn(job, shard, &drawn);
    for (int32_t i = 0, at = drawn.count; i < found; i++, at++) {
      uint32_t row = *next++ = kept[i] - shard->shift;
      drawn.gradients[at] = all.gradients[row];
      drawn.hessians[at] = all.hessians[row];
      drawn.chances[at] = chances[row - first];
    }
    drawn.count += found;
  }
  pack_drawn(job, shard, &drawn);
}

static void load_shards(void *context, int64_t begin, int64_t end, int worker) {
  const load_job *job = context;
  (void)worker;
  for (bc_shard *shard = job->shards->shards + begin; begin < end; begin++, shard++) {
    shard->ranges[0] = (bc_range){.begin = shard->first_row};
    shard->total = (bc_sums){0};
    if (job->draw->kind == BC_SAMPLE_NONE && !job->derivatives->included)
      load_every_row(job, shard);
    else
      load_drawn_rows(job, shard);
  }
}

bc_status bc_shards_load(bc_shards *shards, const bc_derivatives *derivatives, const bc_draw *draw,
                         const bc_packing *packing, bc_sums *total, bc_pool *pool) {
  load_job job = {shards, derivatives, draw, packing};
  bc_pool_run(pool, shards->count, 1, load_shards, &job);
  *total = (bc_sums){0};
  for (const bc_shard *shard = shards->shards; shard < shards->shards + shards->count; shard++) {
    if (shard->failed) return BC_NO_MEMORY;
    *total = bc_sums_plus(*total, shard->total);
  }
  return bc_team_merge(derivatives->team, total, 3, BC_ADD_WHOLE_DOUBLES);
}
