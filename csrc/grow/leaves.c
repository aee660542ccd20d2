/* Sums are 64-bit fixed point, so no order of rows or threads can change them. */
#include "grow/leaves.h"

#include "grow/criterion.h"
#include "grow/packing.h"
#include "kernels/kernels.h"
#include "predict/router.h"

enum { ROWS_PER_TASK = 16 * BC_BLOCK_ROWS };

typedef struct {
  const bc_router *router;
  const bc_matrix *matrix;
  const bc_derivatives *rows;
  double scales[2];
  uint32_t *row_leaves;
  bc_block *blocks;
  bc_leaf_sums *sums; /* by worker, leaf and copy */
  int64_t sums_per_worker;
} leaf_job;

static void sum_rows(void *context, int64_t begin, int64_t end, int worker) {
  const leaf_job *job = context;
  const bc_derivatives *rows = job->rows;
  for (int64_t row = begin; row < end; row += BC_BLOCK_ROWS) {
    bc_block_load(&job->blocks[worker], job->router, job->matrix, row);
    bc_route_block(job->router->routes, &job->blocks[worker], job->row_leaves + row);
    bc_kernels->sum_leaves(rows->gradients + row, rows->hessians + row,
                           rows->included ? rows->included + row : NULL, job->row_leaves + row,
                           (int32_t)BC_MIN(BC_BLOCK_ROWS, end - row), job->scales,
                           job->sums + worker * job->sums_per_worker);
  }
}

/* The sums wrap, since derivatives that have diverged past float32 fit no scale. */
static void add_sums(bc_leaf_sums *total, const bc_leaf_sums *part) {
  __builtin_add_overflow(total->gradient, part->gradient, &total->gradient);
  __builtin_add_overflow(total->hessian, part->hessian, &total->hessian);
  total->count += part->count;
}

/* Children come after their parent, so going backwards meets them first. */
static void sum_nodes(const leaf_job *job, int workers, const bc_tree *tree, bc_leaf_sums *totals) {
  for (int32_t index = tree->node_count - 1; index >= 0; index--) {
    const bc_node *node = &tree->nodes[index];
    if (node->feature >= 0) {
      add_sums(&totals[index], &totals[node->left]);
      add_sums(&totals[index], &totals[node->left + 1]);
      continue;
    }
    const bc_leaf_sums *copies = job->sums + (int64_t)(node->left + 1) * BC_LEAF_COPIES;
    for (int worker = 0; worker < workers; worker++, copies += job->sums_per_worker)
      for (int copy = 0; copy < BC_LEAF_COPIES; copy++) add_sums(&totals[index], &copies[copy]);
  }
}

static void value_nodes(const leaf_job *job, const bc_layout *layout, const bc_step_rule *rule,
                        const bc_leaf_sums *totals, double *scores, bc_tree *tree) {
  for (int32_t index = tree->node_count - 1; index >= 0; index--) {
    bc_node *node = &tree->nodes[index];
    double gradient = (double)totals[index].gradient / job->scales[0] * rule->gradient_unit;
    node->hessian = (double)totals[index].hessian / job->scales[1];
    node->rows = totals[index].count;
    const bc_sums sums = {gradient, node->hessian, (double)node->rows};
    node->value = bc_leaf_step(&rule->criterion, bc_widest_bounds(&rule->criterion), sums);
    scores[index] = bc_leaf_score(&rule->criterion, bc_widest_bounds(&rule->criterion), sums);
    if (node->feature < 0) continue;
    node->gain = scores[node->left] + scores[node->left + 1] - scores[index];
    /* The grower went by a sample's counts. No row here is missing, so none changes its leaf. */
    if (!layout->features[layout->column_features[node->feature]].has_missing)
      node->missing_left = 2 * totals[node->left].count > node->rows;
  }
}

bc_status bc_fit_leaves(bc_tree *tree, const bc_layout *layout, const bc_derivatives *rows,
                        const bc_step_rule *rule, uint32_t *row_leaves, bc_pool *pool) {
  const bc_matrix *matrix = layout->matrix;
  bc_router *router = bc_router_create(tree, 1, matrix->columns, matrix->column_count);
  if (!router) return BC_NO_MEMORY;
  const int workers = bc_pool_size(pool), bits = BC_MIN(50, 62 - bc_bit_length(layout->table_rows));
  leaf_job job = {
      router,
      matrix,
      rows,
      {bc_scale_within(rows->largest[0], bits), bc_scale_within(rows->largest[1], bits)},
      row_leaves,
      bc_blocks_take(&router->arena, router, matrix, workers),
      .sums_per_worker = (int64_t)(bc_leaf_count(tree) + 1) * BC_LEAF_COPIES};
  job.sums = BC_TAKE(&router->arena, bc_leaf_sums, workers * job.sums_per_worker);
  bc_leaf_sums *totals = BC_TAKE(&router->arena, bc_leaf_sums, tree->node_count);
  double *scores = BC_TAKE(&router->arena, double, tree->node_count);
  bc_status status = router->arena.failed ? BC_NO_MEMORY : BC_OK;
  if (status == BC_OK) {
    bc_pool_run(pool, matrix->row_count, ROWS_PER_TASK, sum_rows, &job);
    sum_nodes(&job, workers, tree, totals);
    const int64_t words = tree->node_count * (int64_t)(sizeof *totals / sizeof(int64_t));
    status = bc_team_merge(layout->team, totals, words, BC_ADD_INTEGERS);
    value_nodes(&job, layout, rule, totals, scores, tree);
  }
  bc_router_destroy(router);
  return status;
}
