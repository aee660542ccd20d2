/* A counting sort brings each leaf's residuals together, and then each leaf is a task. */
#include "grow/refit.h"

enum { FEWEST_ROWS_PER_TASK = 8192 };

typedef struct {
  bc_refit refit;
  bc_refit_rows rows;
  int64_t grain, stride;
  int32_t *cursors; /* by stretch of rows, and then by leaf */
  int32_t *starts;
  double *values;
} refit_job;

static void count_rows(void *context, int64_t begin, int64_t end, int worker) {
  const refit_job job = *(refit_job *)context;
  int32_t *counts = job.cursors + begin / job.grain * job.stride;
  (void)worker;
  for (int64_t row = begin; row < end; row++)
    counts[job.rows.leaves[row]] += !job.rows.included || job.rows.included[row];
}

static void place_rows(void *context, int64_t begin, int64_t end, int worker) {
  const refit_job job = *(refit_job *)context;
  int32_t *cursors = job.cursors + begin / job.grain * job.stride;
  (void)worker;
  for (int64_t row = begin; row < end; row++) {
    if (job.rows.included && !job.rows.included[row]) continue;
    int32_t at = cursors[job.rows.leaves[row]]++;
    job.rows.residuals[at] = job.refit.targets[row] - job.rows.scores[row];
    if (job.refit.weights)
      job.rows.weights[at] = bc_whole_weight(job.refit.weights[row], job.rows.table_rows);
  }
}

static void counts_to_cursors(const refit_job *job, int64_t stretches, int32_t leaf_count) {
  int32_t done = 0;
  for (int32_t leaf = 0; leaf < leaf_count; job->starts[++leaf] = done)
    for (int64_t stretch = 0; stretch < stretches; stretch++) {
      int32_t *cursor = &job->cursors[stretch * job->stride + leaf], count = *cursor;
      *cursor = done;
      done += count;
    }
}

bc_status bc_refit_leaves(bc_tree *tree, const bc_refit *refit, const bc_refit_rows *rows,
                          bc_pool *pool) {
  const int32_t leaf_count = bc_leaf_count(tree);
  const int64_t grain = BC_MAX(FEWEST_ROWS_PER_TASK, bc_divide_up(rows->count, bc_pool_size(pool)));
  const int64_t stretches = bc_divide_up(rows->count, grain);
  const int64_t stride = bc_round_up(leaf_count, BC_CACHE_LINE);
  bc_arena arena = {0};
  refit_job job = {*refit,
                   *rows,
                   grain,
                   stride,
                   BC_TAKE(&arena, int32_t, stretches * stride),
                   BC_TAKE(&arena, int32_t, leaf_count + 1),
                   BC_TAKE(&arena, double, leaf_count)};
  bc_status status = arena.failed ? BC_NO_MEMORY : BC_OK;
  if (status == BC_OK) {
    bc_pool_run(pool, rows->count, grain, count_rows, &job);
    counts_to_cursors(&job, stretches, leaf_count);
    bc_pool_run(pool, rows->count, grain, place_rows, &job);
    const bc_value_runs runs = {rows->residuals, refit->weights ? rows->weights : NULL, job.starts,
                                leaf_count};
    status =
        bc_find_locations(&refit->rule, &runs, rows->team, stretches > 1 ? pool : NULL, job.values);
    bc_set_leaf_values(tree, job.values);
  }
  bc_arena_free(&arena);
  return status;
}
