/* Each task takes a few blocks of rows through all the trees. Small trees get one block at a time,
 * whose bins stay in cache; large trees get many, so that the tree does. */
#include "predict/batch.h"

#include "kernels/kernels.h"

typedef struct {
  const bc_router *router;
  bc_tree_range trees;
  const bc_matrix *matrix;
  int32_t outputs;
  double *scores;
  int32_t *leaves;
  int32_t blocks_together;
  bc_block *blocks;
} batch_job;

static void record(const batch_job *job, int32_t tree, int64_t row, int32_t count,
                   const uint32_t *leaves) {
  const bc_route *route = &job->router->routes[tree];
  const int64_t stride = job->matrix->row_count, tree_count = job->trees.end - job->trees.first;
  if (job->leaves) {
    for (int64_t i = 0; i < count; i++)
      job->leaves[(row + i) * tree_count + tree - job->trees.first] = (int32_t)leaves[i];
  } else if (route->share_ranges) {
    for (int32_t i = 0; i < count; i++)
      bc_add_shares(route, leaves[i], job->scores + row + i, stride);
  } else {
    bc_kernels->add_leaf_values(leaves, count, route->values,
                                job->scores + tree % job->outputs * stride + row);
  }
}

static void visit_rows(void *context, int64_t begin, int64_t end, int worker) {
  const batch_job *job = context;
  bc_block *blocks = job->blocks + worker * job->blocks_together;
  uint32_t leaves[BC_BLOCK_ROWS];
  for (int64_t first = begin; first < end; first += job->blocks_together * BC_BLOCK_ROWS) {
    const int64_t loaded = BC_MIN(job->blocks_together, bc_divide_up(end - first, BC_BLOCK_ROWS));
    for (int64_t b = 0; b < loaded; b++)
      bc_block_load(&blocks[b], job->router, job->matrix, first + b * BC_BLOCK_ROWS);
    for (int32_t tree = job->trees.first; tree < job->trees.end; tree++)
      for (int64_t b = 0; b < loaded; b++) {
        bc_route_block(&job->router->routes[tree], &blocks[b], leaves);
        record(job, tree, first + b * BC_BLOCK_ROWS, blocks[b].row_count, leaves);
      }
  }
}

static int32_t blocks_together(const batch_job *job, int threads) {
  enum { MOST_BLOCKS = 64, MOST_COLUMN_BLOCKS = 1 << 14 };
  if (!job->router->has_large_trees) return 1;
  int64_t blocks = bc_divide_up(job->matrix->row_count, BC_BLOCK_ROWS * threads);
  blocks = bc_divide_up(blocks, BC_MAX(1, bc_divide_up(blocks, MOST_BLOCKS)));
  return (int32_t)BC_MAX(1, BC_MIN(blocks, MOST_COLUMN_BLOCKS / job->router->source_count));
}

static bc_status run_batch(batch_job job, bc_pool *pool) {
  enum { TREE_BLOCKS_PER_TASK = 64 };
  bc_arena arena = {0};
  job.blocks_together = blocks_together(&job, bc_pool_size(pool));
  job.blocks =
      bc_blocks_take(&arena, job.router, job.matrix, bc_pool_size(pool) * job.blocks_together);
  bc_status status = arena.failed ? BC_NO_MEMORY : BC_OK;
  int64_t blocks = bc_divide_up(TREE_BLOCKS_PER_TASK, BC_MAX(job.trees.end - job.trees.first, 1));
  int64_t grain = BC_BLOCK_ROWS * BC_MAX(blocks, job.blocks_together);
  if (status == BC_OK) bc_pool_run(pool, job.matrix->row_count, grain, visit_rows, &job);
  bc_arena_free(&arena);
  return status;
}

bc_status bc_add_scores(const bc_router *router, bc_tree_range trees, const bc_matrix *matrix,
                        int32_t outputs, double *scores, bc_pool *pool) {
  return run_batch((batch_job){router, trees, matrix, outputs, .scores = scores}, pool);
}

bc_status bc_find_leaves(const bc_router *router, bc_tree_range trees, const bc_matrix *matrix,
                         int32_t *leaves, bc_pool *pool) {
  return run_batch((batch_job){router, trees, matrix, .leaves = leaves}, pool);
}
