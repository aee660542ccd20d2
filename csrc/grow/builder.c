/* A leaf's rows are summed in slices that fit one word. Many rows are shared out by slice;
 * few rows, or many columns, are shared out by column. The sums are exact either way. */
#include "grow/builder.h"

#include "grow/packing.h"
#include "kernels/kernels.h"

void bc_builder_take(bc_builder *builder, bc_arena *arena, const bc_layout *layout,
                     const bc_shards *shards, bc_pool *pool) {
  const int threads = bc_pool_size(pool);
  *builder = (bc_builder){.layout = layout,
                          .shards = shards,
                          .pool = pool,
                          .workers = BC_TAKE(arena, bc_builder_worker, threads),
                          .division = bc_divide_work(arena, layout, threads)};
  if (layout->team) builder->wire = BC_TAKE(arena, double, 3 * (int64_t)layout->place_count);
  for (int w = 0; w < threads && !arena->failed; w++) {
    bc_builder_worker *worker = &builder->workers[w];
    worker->slots = bc_slots_take(arena, layout);
    worker->rows = BC_TAKE(arena, uint32_t, bc_rows_per_word(layout->table_rows));
    if (!w || builder->division.by_row_from > layout->matrix->row_count) continue;
    void *memory = bc_arena_take(arena, 1, bc_histogram_bytes(layout));
    if (memory) worker->partial = bc_histogram_at(memory, layout).sums;
  }
}

static bool has_excess(const bc_shards *shards, int32_t leaf) {
  for (int32_t s = 0; s < shards->count; s++)
    if (shards->shards[s].ranges[leaf].excess_count) return true;
  return false;
}

/* Summing a small leaf's second child is quicker than fetching a huge histogram from memory. */
bc_sums_form bc_choose_form(const bc_builder *builder, int32_t leaf, const bc_packing *packing) {
  enum { FEW_ROWS = 640, MANY_PLACES = 1 << 16 };
  const bc_layout *layout = builder->layout;
  const int64_t rows = bc_leaf_rows(builder->shards, leaf);
  if (layout->team) return (bc_sums_form){0};
  const bool is_dense = layout->place_count / BC_BYTE_SLOTS <= layout->group_count;
  return (bc_sums_form){
      .cumulated = rows <= packing->max_rows && !has_excess(builder->shards, leaf),
      .fleeting = rows <= FEW_ROWS && layout->place_count >= MANY_PLACES && is_dense};
}

typedef struct {
  const bc_builder *builder;
  bc_build_order order;
  int64_t row_count, slice_count;
  bool by_row;
} build_job;

/* Positions [begin, end) of the leaf's rows, counted through all shards. */
static const uint32_t *collect_rows(const build_job *job, int64_t begin, int64_t end,
                                    uint32_t *scratch) {
  const bc_shards *shards = job->builder->shards;
  uint32_t *out = scratch;
  for (const bc_shard *shard = shards->shards; begin < end; shard++) {
    bc_range range = shard->ranges[job->order.leaf];
    int64_t count = BC_MAX(0, BC_MIN(end, range.count) - begin);
    if (out == scratch && end <= range.count) return shards->rows + range.begin + begin;
    if (count) memcpy(out, shards->rows + range.begin + begin, (size_t)count * sizeof *out);
    out += count;
    begin += count - range.count;
    end -= range.count;
  }
  return scratch;
}

static bc_accumulation begin_work(const build_job *job, int32_t first_group, int32_t end_group,
                                  const bc_builder_worker *worker, bc_planes out) {
  return (bc_accumulation){.layout = job->builder->layout,
                           .first_group = first_group,
                           .end_group = end_group,
                           .live = job->order.live,
                           .packing = job->order.packing,
                           .words = job->builder->shards->words,
                           .slots = worker->slots,
                           .out = out,
                           .cumulates = job->order.form.cumulated};
}

static void sum_slices(const build_job *job, const bc_accumulation *work, int64_t first,
                       int64_t end, const bc_builder_worker *worker, bool overwrites) {
  for (int64_t slice = first; slice < end; slice++) {
    const int64_t from = job->row_count * slice / job->slice_count;
    const int64_t to = job->row_count * (slice + 1) / job->slice_count;
    bc_accumulate_rows(work, collect_rows(job, from, to, worker->rows), (int32_t)(to - from),
                       (bc_turn){overwrites, slice == first, slice == end - 1});
  }
  const bc_shards *shards = job->builder->shards;
  for (int64_t slice = first; slice < end; slice++)
    for (int64_t s = slice; s < shards->count; s += job->slice_count) {
      bc_range range = shards->shards[s].ranges[job->order.leaf];
      if (range.excess_count)
        bc_accumulate_excess(work, shards->shards[s].excess + range.excess_begin,
                             range.excess_count);
    }
}

static void sum_by_row(void *context, int64_t begin, int64_t end, int w) {
  const build_job *job = context;
  bc_builder_worker *worker = &job->builder->workers[w];
  const bc_accumulation work = begin_work(job, 0, job->builder->layout->group_count, worker,
                                          w ? worker->partial : job->order.out);
  sum_slices(job, &work, begin, end, worker, !worker->has_sums);
  worker->has_sums = true;
}

static int32_t end_place(const bc_layout *layout, int32_t end_group) {
  const bc_feature *last = &layout->features[layout->groups[end_group - 1].end_feature - 1];
  return last->offset + last->bin_count;
}

/* Fleeting sums are made a few groups at a time, in one cached stretch at the part's end. */
static void sum_by_column(void *context, int64_t begin, int64_t end, int w) {
  enum { FLEETING_GROUPS = 16, LINE_PLACES = BC_CACHE_LINE / sizeof(double) };
  const build_job *job = context;
  const bc_builder *builder = job->builder;
  const bc_layout *layout = builder->layout;
  const int32_t limit = builder->division.parts.bounds[end];
  for (int32_t first = builder->division.parts.bounds[begin], next; first < limit; first = next) {
    next = job->order.form.fleeting ? BC_MIN(first + FLEETING_GROUPS, limit) : limit;
    const int32_t shift =
        (end_place(layout, limit) - end_place(layout, next)) / LINE_PLACES * LINE_PLACES;
    const bc_accumulation work =
        begin_work(job, first, next, &builder->workers[w], bc_planes_from(job->order.out, shift));
    sum_slices(job, &work, 0, job->slice_count, &builder->workers[w], true);
    if (builder->division.search_parts || job->order.form.fleeting)
      job->order.ready(job->order.context, work.out, layout->groups[first].first_feature,
                       layout->groups[next - 1].end_feature, w);
  }
}

/* The caller summed slice 0 straight into the leaf's histogram. */
static void merge_partials(const build_job *job, bc_live_run run) {
  const bc_builder *builder = job->builder;
  while (bc_next_live_run(builder->layout, job->order.live, &run))
    for (int w = 1; w < bc_pool_size(builder->pool); w++)
      if (builder->workers[w].has_sums)
        bc_kernels->merge(bc_planes_from(builder->workers[w].partial, run.offset), run.count,
                          bc_planes_from(job->order.out, run.offset));
}

static void finish_chunks(void *context, int64_t begin, int64_t end, int w) {
  const build_job *job = context;
  const int32_t *bounds = job->builder->division.chunks.bounds;
  if (job->by_row)
    merge_partials(job, (bc_live_run){.next_feature = bounds[begin], .end_feature = bounds[end]});
  job->order.ready(job->order.context, job->order.out, bounds[begin], bounds[end], w);
}

static void build_own(const bc_builder *builder, const bc_build_order *order) {
  const bc_division *division = &builder->division;
  const int64_t rows = bc_leaf_rows(builder->shards, order->leaf);
  build_job job = {builder, *order, rows, BC_MAX(1, bc_divide_up(rows, order->packing->max_rows)),
                   rows >= division->by_row_from && !order->form.fleeting};
  if (job.by_row) {
    const int threads = bc_pool_size(builder->pool);
    for (int w = 0; w < threads; w++) builder->workers[w].has_sums = false;
    job.slice_count = bc_round_up(job.slice_count, threads);
    /* Single slices even the threads out, but each costs a pass over the histogram. */
    const bool is_large = builder->layout->place_count > 2 * order->packing->max_rows;
    bc_pool_run(builder->pool, job.slice_count, is_large ? job.slice_count / threads : 1,
                sum_by_row, &job);
  } else {
    bc_pool_run(builder->pool, division->parts.count, 1, sum_by_column, &job);
  }
  if (job.by_row || !(division->search_parts || order->form.fleeting))
    bc_pool_run(builder->pool, division->chunks.count, 1, finish_chunks, &job);
}

static void not_yet(void *context, bc_planes sums, int32_t begin, int32_t end, int w) {
  (void)context, (void)sums, (void)begin, (void)end, (void)w;
}

/* Copies the live features' sums to the wire or back, and gives their number. */
static int64_t carry(const bc_builder *builder, const bc_build_order *order, bool to_wire) {
  double *const planes[] = {order->out.gradient, order->out.hessian, order->out.count};
  double *wire = builder->wire;
  for (int32_t f = 0; f < builder->layout->feature_count; f++) {
    const bc_feature *feature = &builder->layout->features[f];
    for (int i = 0; i < 3 && order->live[f]; i++, wire += feature->bin_count) {
      double *own = planes[i] + feature->offset;
      memcpy(to_wire ? wire : own, to_wire ? own : wire, (size_t)feature->bin_count * sizeof *own);
    }
  }
  return wire - builder->wire;
}

bc_status bc_build(const bc_builder *builder, const bc_build_order *order) {
  bc_team *team = builder->layout->team;
  bc_build_order own = *order;
  if (team) own.ready = not_yet;
  build_own(builder, &own);
  if (!team) return BC_OK;
  if (bc_team_merge(team, builder->wire, carry(builder, order, true), BC_ADD_WHOLE_DOUBLES))
    return BC_TEAM_BROKEN;
  carry(builder, order, false);
  bc_pool_run(builder->pool, builder->division.chunks.count, 1, finish_chunks,
              &(build_job){.builder = builder, .order = *order});
  return BC_OK;
}
