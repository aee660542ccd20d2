/* Outlines a few trees at a time, then shares out blocks of rows, each of which goes through all
 * of them in order. Memory is linear in the largest tree: a pass takes only a few points. */
#include "explain/shap.h"

#include "explain/outline.h"
#include "explain/quadrature.h"
#include "kernels/kernels.h"

/* Work is counted in splits times points, for one block of rows. */
enum {
  QUEUED_WORK = 1 << 13,
  QUEUED_PASSES = 256,
  WORK_BETWEEN_CHECKS = 1 << 20,
  DEEP = 256, /* deeper trees take fewer rows at a time, to save scratch */
};

typedef struct {
  bc_shap_pass pass;
  const bc_fork *forks;
  int32_t output;
} queued_pass;

typedef struct {
  const bc_game *game;
  const bc_matrix *matrix;
  const bc_credits *credits;
  bc_pool *pool;
  int (*interrupted)(void);
  bool stopped;
  bc_arena arena;

  bc_outliner *outliner;
  double **rules; /* by point count: times, then weights; NULL until needed */
  bc_shap_split *splits;
  bc_fork *forks;
  queued_pass *queue;
  int32_t queued;
  int64_t listed_splits, queued_work, unchecked_work, first_block;

  int32_t rows_at_once;
  int64_t turns_each, scratch_each; /* for each worker */
  uint64_t *turns;
  double *scratch;
} shap_job;

static void find_turns(const queued_pass *own, const bc_column *columns, int64_t row,
                       uint64_t *turns) {
  uint16_t room[BC_SHAP_ROWS];
  for (int64_t index = 0; index < own->pass.split_count; index++) {
    const bc_fork *fork = &own->forks[index];
    const void *bins = bc_column_read(&columns[fork->column], row, BC_SHAP_ROWS, room);
    const uint64_t rights = bc_kernels->right_bits(&fork->test, bins);
    const uint64_t present = fork->earlier < 0 ? UINT64_MAX : turns[fork->earlier];
    turns[2 * index + fork->right_first] = present & ~rights;
    turns[2 * index + !fork->right_first] = present & rights;
  }
}

static void credit_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const shap_job *job = context;
  const bc_credits *credits = job->credits;
  uint64_t *turns = job->turns + worker * job->turns_each;
  bc_shap_rows block = {.turns = turns,
                        .stride = credits->stride,
                        .scratch = job->scratch + worker * job->scratch_each};
  for (int64_t number = begin; number < end; number++) {
    const int64_t row = (job->first_block + number) * BC_SHAP_ROWS;
    const int32_t count = (int32_t)BC_MIN(BC_SHAP_ROWS, credits->row_count - row);
    for (const queued_pass *own = job->queue; own < job->queue + job->queued; own++) {
      double *values = credits->values + own->output * credits->stride * job->game->player_count;
      find_turns(own, job->matrix->columns, credits->first_row + row, turns);
      for (block.first = 0; block.first < count; block.first += job->rows_at_once) {
        block.count = BC_MIN(job->rows_at_once, count - block.first);
        block.credits = values + row + block.first;
        bc_kernels->credit_splits(&own->pass, &block);
      }
    }
  }
}

static void count_work(shap_job *job, int64_t work) {
  job->unchecked_work += work;
  if (job->unchecked_work < WORK_BETWEEN_CHECKS || job->stopped) return;
  job->unchecked_work = 0;
  job->stopped = job->interrupted();
}

static void run_queue(shap_job *job) {
  if (!job->queued) return;
  const int64_t blocks = bc_divide_up(job->credits->row_count, BC_SHAP_ROWS);
  const int64_t each = bc_divide_up(WORK_BETWEEN_CHECKS, job->queued_work);
  for (job->first_block = 0; job->first_block < blocks && !job->stopped;) {
    const int64_t count = BC_MIN(each * bc_pool_size(job->pool), blocks - job->first_block);
    bc_pool_run(job->pool, count, bc_divide_up(QUEUED_WORK / 2, job->queued_work), credit_blocks,
                job);
    count_work(job, BC_MIN(count, each) * job->queued_work);
    job->first_block += count;
  }
  job->queued = job->queued_work = 0;
}

static const double *rule_of(shap_job *job, int32_t points) {
  double **rule = &job->rules[points];
  if (!*rule && (*rule = BC_TAKE(&job->arena, double, 2 * points))) {
    bc_gauss_legendre(points, *rule, *rule + points);
    count_work(job, (int64_t)points * points);
  }
  job->stopped |= !*rule;
  return *rule;
}

static void add_tree(shap_job *job, const bc_tree *tree, int32_t output) {
  if (job->listed_splits >= QUEUED_WORK / 2) {
    run_queue(job);
    job->listed_splits = 0;
  }
  bc_shap_split *splits = job->splits + job->listed_splits;
  bc_fork *forks = job->forks + job->listed_splits;
  const bc_outline outline = bc_outline_tree(job->outliner, tree, output, splits, forks);
  job->credits->means[output] += outline.mean;
  job->listed_splits += outline.split_count;
  count_work(job, tree->node_count + tree->share_count / 16);
  const int32_t points = bc_points_needed(outline.most_players);
  const double *times = rule_of(job, points);
  for (int32_t done = 0; done < points && !job->stopped; done += BC_SHAP_POINTS) {
    const int32_t count = BC_MIN(BC_SHAP_POINTS, points - done);
    const bc_shap_pass pass = {splits, outline.split_count, count, times + done,
                               times + points + done};
    job->queue[job->queued++] = (queued_pass){pass, forks, output};
    job->queued_work += (int64_t)outline.split_count * count;
    if (job->queued == QUEUED_PASSES || job->queued_work >= QUEUED_WORK) run_queue(job);
  }
}

static bool take_room(shap_job *job) {
  const bc_game *game = job->game;
  bc_arena *arena = &job->arena;
  int32_t most_nodes = 0, depth = 0;
  for (int32_t tree = 0; tree < game->tree_count; tree++)
    most_nodes = BC_MAX(most_nodes, game->trees[tree].node_count);
  job->outliner = bc_outliner_take(arena, most_nodes, game->shapes, game->players,
                                   job->matrix->column_count, game->by_hessian);
  for (int32_t tree = 0; tree < game->tree_count && job->outliner; tree++) {
    const int32_t own = bc_tree_depth(job->outliner, &game->trees[tree]);
    depth = BC_MAX(depth, own);
  }
  const int32_t points = bc_points_needed(BC_MIN(depth, game->player_count));
  job->rows_at_once = depth > DEEP ? BC_SHAP_LANES : BC_SHAP_ROWS;
  job->turns_each = bc_round_up(most_nodes, BC_CACHE_LINE);
  job->scratch_each =
      (depth + INT64_C(1)) * job->rows_at_once * (1 + 2 * BC_MIN(points, BC_SHAP_POINTS));
  job->rules = BC_TAKE(arena, double *, points + 1);
  job->splits = BC_TAKE(arena, bc_shap_split, QUEUED_WORK / 2 + most_nodes / 2);
  job->forks = BC_TAKE(arena, bc_fork, QUEUED_WORK / 2 + most_nodes / 2);
  job->queue = BC_TAKE(arena, queued_pass, QUEUED_PASSES);
  job->turns = BC_TAKE(arena, uint64_t, job->turns_each * bc_pool_size(job->pool));
  job->scratch = BC_TAKE(arena, double, job->scratch_each * bc_pool_size(job->pool));
  return !arena->failed;
}

bc_status bc_shap_values(const bc_game *game, const bc_matrix *matrix, const bc_credits *credits,
                         bc_pool *pool, int (*interrupted)(void)) {
  shap_job job = {game, matrix, credits, .pool = credits->row_count > BC_SHAP_ROWS ? pool : NULL,
                  .interrupted = interrupted};
  job.stopped = !take_room(&job);
  for (int32_t number = 0; number < game->tree_count && !job.stopped; number++) {
    const bc_tree *tree = &game->trees[number];
    const int32_t first = tree->share_count ? 0 : number % game->outputs;
    const int32_t end = tree->share_count ? game->outputs : first + 1;
    for (int32_t output = first; output < end && !job.stopped; output++)
      add_tree(&job, tree, output);
  }
  run_queue(&job);
  const bc_status status = job.arena.failed ? BC_NO_MEMORY : BC_OK;
  bc_arena_free(&job.arena);
  return status;
}
