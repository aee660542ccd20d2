/* One thread adds all of a tree's sums in the order of the rows, so threads cannot change them. */
#include "greedy/membership.h"

/* A router keeps the values of all its trees in one array. */
static int64_t first_leaf(const bc_router *router, int64_t tree) {
  return router->routes[tree].values - router->routes[0].values;
}

static int64_t leaf_count(const bc_router *router) {
  const int32_t last = router->tree_count - 1;
  return last < 0 ? 0 : first_leaf(router, last) + router->routes[last].step_count + 1;
}

bc_status bc_spread_to_rows(bc_router *router, const bc_matrix *matrix, const double *by_leaf,
                            double *by_row, bc_pool *pool) {
  if (!router->tree_count) return BC_OK;
  memcpy(router->routes[0].values, by_leaf, (size_t)leaf_count(router) * sizeof *by_leaf);
  return bc_add_scores(router, (bc_tree_range){0, router->tree_count}, matrix, 1, by_row, pool);
}

/* A small tree's rows often follow one another into a leaf, and would wait for each other's sum. */
enum { COPIES = 8 };

typedef struct {
  const bc_router *router;
  const bc_matrix *matrix;
  const double *by_row;
  double (*sums)[COPIES];
  bc_block *blocks; /* by worker */
} sum_job;

static void sum_trees(void *context, int64_t begin, int64_t end, int worker) {
  const sum_job *job = context;
  bc_block *block = &job->blocks[worker];
  uint32_t leaves[BC_BLOCK_ROWS];
  for (int64_t row = 0; row < job->matrix->row_count; row += BC_BLOCK_ROWS) {
    bc_block_load(block, job->router, job->matrix, row);
    const double *values = job->by_row + row;
    const int32_t count = block->row_count;
    for (int64_t tree = begin; tree < end; tree++) {
      double (*sums)[COPIES] = job->sums + first_leaf(job->router, tree);
      bc_route_block(&job->router->routes[tree], block, leaves);
      int32_t i = 0;
      for (; i + COPIES <= count; i += COPIES)
        for (int copy = 0; copy < COPIES; copy++) sums[leaves[i + copy]][copy] += values[i + copy];
      for (; i < count; i++) sums[leaves[i]][0] += values[i];
    }
  }
}

bc_status bc_sum_by_leaf(const bc_router *router, const bc_matrix *matrix, const double *by_row,
                         double *by_leaf, bc_pool *pool) {
  enum { TASKS_PER_THREAD = 2 }; /* each task loads every block of rows */
  if (!router->tree_count) return BC_OK;
  const int threads = bc_pool_size(pool);
  const int64_t leaves = leaf_count(router);
  bc_arena arena = {0};
  sum_job job = {router, matrix, by_row, bc_arena_take(&arena, leaves, sizeof *job.sums),
                 bc_blocks_take(&arena, router, matrix, threads)};
  const bc_status status = arena.failed ? BC_NO_MEMORY : BC_OK;
  if (status == BC_OK) {
    const int64_t grain = bc_divide_up(router->tree_count, TASKS_PER_THREAD * threads);
    bc_pool_run(pool, router->tree_count, grain, sum_trees, &job);
    for (int64_t leaf = 0; leaf < leaves; leaf++) {
      by_leaf[leaf] = 0;
      for (int copy = 0; copy < COPIES; copy++) by_leaf[leaf] += job.sums[leaf][copy];
    }
  }
  bc_arena_free(&arena);
  return status;
}

void bc_revalue_trees(const bc_tree *trees, int32_t tree_count, const double *by_leaf) {
  for (const bc_tree *tree = trees; tree < trees + tree_count; tree++) {
    bc_set_leaf_values(tree, by_leaf);
    by_leaf += bc_leaf_count(tree);
  }
}
