/* How work is shared out affects only time: the sums are exact. */
#include "grow/builder.h"

#include "grow/histogram.h"
#include "grow/packing.h"
#include "kernels/kernels.h"

/* Rough costs, in the time of one store. */
static const double UNPACK_COST = 1.5, MERGE_COST = 4, ROW_VISIT_COST = 4;

static double group_cost(const bc_layout *layout, int32_t g, double rows) {
  const bc_group *group = &layout->groups[g];
  const bc_feature *last = &layout->features[group->end_feature - 1];
  int32_t places = last->offset + last->bin_count - layout->features[group->first_feature].offset;
  return rows * group->stores_per_row + places * UNPACK_COST;
}

static double groups_cost(const bc_layout *layout, int32_t begin, int32_t end, double rows) {
  double cost = 0;
  for (int32_t g = begin; g < end; g++) cost += group_cost(layout, g, rows);
  return cost;
}

static void plan_parts(bc_builder *builder, int32_t wanted) {
  const bc_layout *layout = builder->layout;
  const double rows = (double)BC_MIN(layout->matrix->row_count / 16, 2048);
  double share = groups_cost(layout, 0, layout->group_count, rows) / wanted, done = 0;
  for (int32_t g = 0; g < layout->group_count; g++) {
    double cost = group_cost(layout, g, rows);
    if (builder->part_count < wanted && done + cost / 2 >= share * builder->part_count)
      builder->part_bounds[builder->part_count++] = g;
    done += cost;
  }
  builder->part_bounds[builder->part_count] = layout->group_count;
}

/* By column, every thread visits every row and the busiest sets the pace.
 * By row, every thread unpacks a whole histogram, and these must be merged. */
static int64_t row_mode_threshold(const bc_builder *builder) {
  const bc_layout *layout = builder->layout;
  const double threads = builder->worker_count;
  double stores = 0, busiest = 0;
  for (int32_t part = 0; part < builder->part_count; part++) {
    int32_t begin = builder->part_bounds[part], end = builder->part_bounds[part + 1];
    double part_stores = groups_cost(layout, begin, end, 1) - groups_cost(layout, begin, end, 0);
    stores += part_stores;
    busiest = BC_MAX(busiest, part_stores);
  }
  if (threads == 1 || (builder->part_count > threads && busiest * threads < stores))
    return INT64_MAX;
  double saved_per_row = busiest + ROW_VISIT_COST - (stores + ROW_VISIT_COST) / threads;
  return 256 + (int64_t)(layout->place_count * (UNPACK_COST + MERGE_COST) / saved_per_row);
}

void bc_builder_take(bc_builder *builder, bc_arena *arena, const bc_layout *layout,
                     const bc_shards *shards, bc_pool *pool) {
  const int threads = bc_pool_size(pool);
  const int32_t parts =
      (int32_t)bc_round_up(BC_MAX(1, layout->group_count / BC_PANEL_COLUMNS), threads);
  *builder = (bc_builder){.layout = layout,
                          .shards = shards,
                          .pool = pool,
                          .worker_count = threads,
                          .workers = BC_TAKE(arena, bc_builder_worker, threads),
                          .part_bounds = BC_TAKE(arena, int32_t, parts + 1)};
  if (arena->failed) return;
  plan_parts(builder, parts);
  builder->row_mode_from = row_mode_threshold(builder);
  for (int w = 0; w < threads; w++) {
    bc_builder_worker *worker = &builder->workers[w];
    worker->slots = bc_slots_take(arena, layout);
    worker->rows = BC_TAKE(arena, uint32_t, bc_rows_per_word(layout->matrix->row_count));
    if (!w || builder->row_mode_from > layout->matrix->row_count) continue;
    void *memory = bc_arena_take(arena, 1, bc_histogram_bytes(layout));
    if (memory) worker->partial = bc_histogram_at(memory, layout).sums;
  }
}

/* Copies positions [begin, end) of the leaf's rows, counted through all shards. */
static void collect_rows(const bc_builder *builder, int64_t begin, int64_t end, uint32_t *out) {
  for (const bc_shard *shard = builder->shards->shards; begin < end; shard++) {
    bc_range range = shard->ranges[builder->leaf];
    int64_t count = BC_MAX(0, BC_MIN(end, range.count) - begin);
    if (count)
      memcpy(out, builder->shards->rows + range.begin + begin, (size_t)count * sizeof *out);
    out += count;
    begin += count - range.count;
    end -= range.count;
  }
}

static void sum_slice(const bc_builder *builder, int64_t slice, int32_t first_group,
                      int32_t end_group, const bc_builder_worker *worker, bc_planes out,
                      bool overwrite) {
  bc_accumulation work = {
      builder->layout,        first_group,   end_group, builder->live, builder->packing,
      builder->shards->words, worker->slots, out};
  int64_t begin = builder->row_count * slice / builder->slice_count;
  int64_t end = builder->row_count * (slice + 1) / builder->slice_count;
  collect_rows(builder, begin, end, worker->rows);
  bc_accumulate_rows(&work, worker->rows, (int32_t)(end - begin), overwrite);
  for (int64_t s = slice; s < builder->shards->count; s += builder->slice_count) {
    const bc_shard *shard = &builder->shards->shards[s];
    bc_range range = shard->ranges[builder->leaf];
    if (range.excess_count)
      bc_accumulate_excess(&work, shard->excess + range.excess_begin, range.excess_count);
  }
}

static void sum_by_row(void *context, int64_t begin, int64_t end, int w) {
  const bc_builder *builder = context;
  bc_builder_worker *worker = &builder->workers[w];
  for (int64_t slice = begin; slice < end; slice++) {
    sum_slice(builder, slice, 0, builder->layout->group_count, worker,
              w ? worker->partial : builder->out, !worker->has_sums);
    worker->has_sums = true;
  }
}

static void sum_by_column(void *context, int64_t begin, int64_t end, int w) {
  const bc_builder *builder = context;
  for (int64_t slice = 0; slice < builder->slice_count; slice++)
    sum_slice(builder, slice, builder->part_bounds[begin], builder->part_bounds[end],
              &builder->workers[w], builder->out, slice == 0);
}

void bc_builder_sum(bc_builder *builder, int32_t leaf, const bc_packing *packing,
                    const uint8_t *live, bc_planes out) {
  builder->leaf = leaf;
  builder->packing = packing;
  builder->live = live;
  builder->out = out;
  builder->row_count = bc_leaf_rows(builder->shards, leaf);
  builder->slice_count = BC_MAX(1, bc_divide_up(builder->row_count, packing->max_rows));
  if (builder->row_count < builder->row_mode_from) {
    bc_pool_run(builder->pool, builder->part_count, 1, sum_by_column, builder);
    return;
  }
  for (int w = 0; w < builder->worker_count; w++) builder->workers[w].has_sums = false;
  builder->slice_count = bc_round_up(builder->slice_count, builder->worker_count);
  bc_pool_run(builder->pool, builder->slice_count, 1, sum_by_row, builder);
}

void bc_builder_merge(const bc_builder *builder, int32_t first_feature, int32_t end_feature) {
  if (builder->row_count < builder->row_mode_from) return;
  bc_live_run run = {.next_feature = first_feature, .end_feature = end_feature};
  while (bc_next_live_run(builder->layout, builder->live, &run)) {
    bool overwrite = !builder->workers[0].has_sums;
    for (int w = 1; w < builder->worker_count; w++) {
      if (!builder->workers[w].has_sums) continue;
      bc_kernels->merge(bc_planes_from(builder->workers[w].partial, run.offset), run.count,
                        overwrite, bc_planes_from(builder->out, run.offset));
      overwrite = false;
    }
  }
}
