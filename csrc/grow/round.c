/* A tree depends on its lesson alone, so it does not matter which learner fits it. */
#include "grow/round.h"

#include <stdatomic.h>

/* Each learner has its own row lists and histograms, so memory caps this. */
static bool suits_whole_trees(const bc_layout *layout, int32_t outputs, int threads) {
  enum { MOST_ROWS_IN_ALL = 1 << 22, SMALL_TABLE_ROWS = 1 << 16 };
  int64_t rows = layout->matrix->row_count;
  double busy_share = (double)outputs / (double)bc_round_up(outputs, threads);
  return !layout->team && rows * threads <= MOST_ROWS_IN_ALL &&
         busy_share >= (rows <= SMALL_TABLE_ROWS ? 0.7 : 0.9);
}

bc_round *bc_round_create(const bc_layout *layout, const bc_learner_settings *settings,
                          int32_t outputs, bc_pool *pool) {
  const int threads = bc_pool_size(pool);
  const int count = suits_whole_trees(layout, outputs, threads) ? threads : 1;
  bc_arena arena = {0};
  bc_round *round = BC_TAKE(&arena, bc_round, 1);
  bc_learner **learners = BC_TAKE(&arena, bc_learner *, count);
  bc_arena *trees = BC_TAKE(&arena, bc_arena, count);
  bc_outcome *outcomes = BC_TAKE(&arena, bc_outcome, outputs);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  *round = (bc_round){arena, pool, outputs, count, learners, trees, outcomes};
  bc_learner_settings each = *settings;
  each.growth.histogram_bytes /= count;
  for (int i = 0; i < count; i++)
    if (!(learners[i] = bc_learner_create(layout, &each, count == 1 ? pool : NULL))) {
      bc_round_destroy(round);
      return NULL;
    }
  return round;
}

void bc_round_destroy(bc_round *round) {
  if (!round) return;
  for (int i = 0; i < round->learner_count; i++) {
    bc_learner_destroy(round->learners[i]);
    bc_arena_free(&round->trees[i]);
  }
  bc_arena_free(&round->arena);
}

typedef struct {
  bc_round *round;
  const bc_lesson *lessons;
  bc_watch watch; /* for the calling thread alone */
  _Atomic bc_status status;
} round_job;

static void keep_tree(bc_arena *arena, bc_tree *tree) {
  bc_node *nodes = BC_TAKE(arena, bc_node, tree->node_count);
  uint16_t *levels = BC_TAKE(arena, uint16_t, tree->level_count);
  if (arena->failed) return;
  tree->nodes = memcpy(nodes, tree->nodes, (size_t)tree->node_count * sizeof *nodes);
  tree->levels = memcpy(levels, tree->levels, (size_t)tree->level_count * sizeof *levels);
}

static void fit_outputs(void *context, int64_t begin, int64_t end, int worker) {
  round_job *job = context;
  bc_round *round = job->round;
  for (int64_t output = begin; output < end && !job->status; output++) {
    const bc_status status = bc_learner_fit(round->learners[worker], &job->lessons[output],
                                            worker ? NULL : &job->watch, &round->outcomes[output]);
    if (status) {
      job->status = status;
      return;
    }
    keep_tree(&round->trees[worker], &round->outcomes[output].tree);
  }
}

bc_status bc_round_run(bc_round *round, const bc_lesson *lessons, int (*is_interrupted)(void)) {
  for (int i = 0; i < round->learner_count; i++) bc_arena_free(&round->trees[i]);
  round_job job = {round, lessons, .watch = {.is_interrupted = is_interrupted}};
  bc_pool_run(round->learner_count > 1 ? round->pool : NULL, round->outputs, 1, fit_outputs, &job);
  for (int i = 0; i < round->learner_count; i++)
    if (round->trees[i].failed) return BC_NO_MEMORY;
  return job.status;
}
