/* Each task takes a block of rows through all the trees, while its bins are in cache. */
#include "predict/batch.h"

#include "kernels/kernels.h"

typedef struct {
  const bc_router *router;
  int32_t tree_count;
  const bc_matrix *matrix;
  bc_block *blocks;
  int32_t outputs;
  double *scores;
  int64_t stride;
  int32_t *leaves;
} batch_job;

static void visit_rows(void *context, int64_t begin, int64_t end, int worker) {
  const batch_job *job = context;
  uint32_t leaves[BC_BLOCK_ROWS];
  for (int64_t row = begin; row < end; row += BC_BLOCK_ROWS) {
    int64_t count = BC_MIN(BC_BLOCK_ROWS, end - row);
    bc_block_load(&job->blocks[worker], job->router, job->matrix, row);
    for (int32_t t = 0; t < job->tree_count; t++) {
      const bc_route *route = &job->router->routes[t];
      bc_route_block(route, &job->blocks[worker], leaves);
      if (job->scores)
        bc_kernels->add_leaf_values(leaves, count, route->values,
                                    job->scores + t % job->outputs * job->stride + row);
      else
        for (int64_t i = 0; i < count; i++)
          job->leaves[(row + i) * job->tree_count + t] = (int32_t)leaves[i];
    }
  }
}

static bc_status run_batch(batch_job job, bc_pool *pool) {
  enum { TREE_BLOCKS_PER_TASK = 64 };
  bc_arena arena = {0};
  job.blocks = bc_blocks_take(&arena, job.router, job.matrix, bc_pool_size(pool));
  bc_status status = arena.failed ? BC_NO_MEMORY : BC_OK;
  int64_t grain = BC_BLOCK_ROWS * bc_divide_up(TREE_BLOCKS_PER_TASK, BC_MAX(job.tree_count, 1));
  if (status == BC_OK) bc_pool_run(pool, job.matrix->row_count, grain, visit_rows, &job);
  bc_arena_free(&arena);
  return status;
}

bc_status bc_add_scores(const bc_router *router, int32_t tree_count, const bc_matrix *matrix,
                        int32_t outputs, double *scores, int64_t stride, bc_pool *pool) {
  return run_batch((batch_job){router, tree_count, matrix, NULL, outputs, scores, stride, NULL},
                   pool);
}

bc_status bc_find_leaves(const bc_router *router, int32_t tree_count, const bc_matrix *matrix,
                         int32_t *leaves, bc_pool *pool) {
  return run_batch((batch_job){router, tree_count, matrix, .leaves = leaves}, pool);
}
