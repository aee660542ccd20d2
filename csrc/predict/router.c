/* The first splits of a tree are replayed on whole vectors; any others are walked row by row. */
#include "predict/router.h"

#include "kernels/kernels.h"

bc_test bc_make_test(const bc_node *node, const uint16_t *levels, const bc_column *column) {
  bc_test test = {.wide = bc_column_is_wide(column),
                  .missing_left = node->missing_left,
                  .last_left = (uint16_t)node->last_left,
                  .level_count = column->categorical ? node->level_count : -1,
                  .levels = levels};
  if (column->categorical && !test.wide) {
    memset(test.right_set, 0xff, sizeof test.right_set);
    test.right_set[0] ^= test.missing_left;
    for (int32_t i = 0; i < test.level_count; i++)
      if (levels[i] < BC_BYTE_BINS) test.right_set[levels[i] / 8] &= (uint8_t)~(1 << levels[i] % 8);
  }
  return test;
}

bool bc_goes_right(const bc_test *test, uint16_t bin) {
  if (test->level_count < 0)
    return bin == BC_MISSING_BIN ? !test->missing_left : bin > test->last_left;
  if (!test->wide) return test->right_set[bin / 8] >> bin % 8 & 1;
  bool left = bin == BC_MISSING_BIN && test->missing_left;
  for (int32_t i = 0; i < test->level_count; i++) left |= bin == test->levels[i];
  return !left;
}

typedef struct {
  bc_router *router;
  const bc_column *columns;
  int32_t *column_sources; /* each column's source plus one, or 0 */
  int32_t *leaf_numbers, *split_nodes;
} compiler;

static void link_late_steps(bc_arena *arena, bc_route *route) {
  route->entries = BC_TAKE(arena, int32_t, route->step_count + 1);
  route->onward = BC_TAKE(arena, int32_t, 2 * (int64_t)route->step_count);
  if (arena->failed) return;
  for (int32_t step = route->step_count - 1; step >= BC_REPLAY_STEPS; step--) {
    int32_t leaf = route->steps[step].leaf;
    route->onward[2 * step] = route->entries[leaf];
    route->onward[2 * step + 1] = route->entries[step + 1];
    route->entries[leaf] = step;
  }
}

static void compile_tree(const compiler *c, const bc_tree *tree, bc_route *route) {
  c->leaf_numbers[0] = 0;
  for (int32_t index = 0; index < tree->node_count; index++) {
    const bc_node *node = &tree->nodes[index];
    if (node->feature < 0) {
      route->values[c->leaf_numbers[index]] = node->value;
      continue;
    }
    c->split_nodes[bc_split_number(node)] = index;
    c->leaf_numbers[node->left] = c->leaf_numbers[index];
    c->leaf_numbers[node->left + 1] = bc_split_number(node) + 1;
  }
  const uint16_t *levels = tree->levels;
  for (int32_t step = 0; step < route->step_count; step++) {
    const bc_node *node = &tree->nodes[c->split_nodes[step]];
    int32_t *source = &c->column_sources[node->feature];
    if (!*source) {
      c->router->source_columns[c->router->source_count] = node->feature;
      *source = ++c->router->source_count;
    }
    route->steps[step] = (bc_step){c->leaf_numbers[c->split_nodes[step]], *source - 1,
                                   bc_make_test(node, levels, &c->columns[node->feature])};
    levels += node->level_count;
  }
  if (route->step_count > BC_REPLAY_STEPS) link_late_steps(&c->router->arena, route);
}

bc_router *bc_router_create(const bc_tree *trees, int32_t tree_count, const bc_column *columns,
                            int32_t column_count) {
  int64_t step_count = 0, most_nodes = 0;
  for (int32_t t = 0; t < tree_count; t++) {
    step_count += trees[t].node_count / 2;
    most_nodes = BC_MAX(most_nodes, trees[t].node_count);
  }
  bc_arena arena = {0};
  bc_router *router = BC_TAKE(&arena, bc_router, 1);
  bc_route *routes = BC_TAKE(&arena, bc_route, tree_count);
  bc_step *steps = BC_TAKE(&arena, bc_step, step_count);
  double *values = BC_TAKE(&arena, double, step_count + tree_count);
  int32_t *source_columns = BC_TAKE(&arena, int32_t, BC_MIN(step_count, column_count));
  int32_t *work = BC_TAKE(&arena, int32_t, column_count + 2 * most_nodes);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  *router = (bc_router){arena, tree_count, 0, routes, source_columns};
  compiler c = {router, columns, work, work + column_count, work + column_count + most_nodes};
  for (int32_t t = 0; t < tree_count; t++) {
    routes[t] = (bc_route){.step_count = trees[t].node_count / 2, .steps = steps, .values = values};
    compile_tree(&c, &trees[t], &routes[t]);
    steps += routes[t].step_count;
    values += routes[t].step_count + 1;
  }
  if (!router->arena.failed) return router;
  bc_router_destroy(router);
  return NULL;
}

void bc_router_destroy(bc_router *router) {
  if (router) bc_arena_free(&router->arena);
}

bc_block *bc_blocks_take(bc_arena *arena, const bc_router *router, const bc_matrix *matrix,
                         int count) {
  int64_t sparse_sources = 0;
  for (int32_t source = 0; source < router->source_count; source++)
    sparse_sources += matrix->columns[router->source_columns[source]].rows != NULL;
  bc_block *blocks = BC_TAKE(arena, bc_block, count);
  for (int i = 0; i < count && blocks; i++)
    blocks[i] = (bc_block){BC_TAKE(arena, const void *, router->source_count),
                           BC_TAKE(arena, uint16_t, sparse_sources *BC_BLOCK_ROWS)};
  return blocks;
}

void bc_block_load(bc_block *block, const bc_router *router, const bc_matrix *matrix,
                   int64_t first_row) {
  uint16_t *scratch = block->scratch;
  for (int32_t source = 0; source < router->source_count; source++) {
    const bc_column *column = &matrix->columns[router->source_columns[source]];
    const char *bins = bc_column_read(column, first_row, BC_BLOCK_ROWS, scratch);
    block->sources[source] = bins;
    if (column->rows) {
      scratch += BC_BLOCK_ROWS;
      continue;
    }
    /* There are more columns than the hardware follows as streams. */
    size_t bytes = BC_BLOCK_ROWS * bc_column_width(column);
    for (size_t ahead = bytes; ahead < 2 * bytes; ahead += BC_CACHE_LINE)
      __builtin_prefetch(bins + ahead);
  }
}

void bc_route_block(const bc_route *route, const bc_block *block, uint32_t *leaves) {
  bc_kernels->replay(route->steps, BC_MIN(route->step_count, BC_REPLAY_STEPS), block->sources,
                     leaves);
  if (!route->entries) return;
  for (int row = 0; row < BC_BLOCK_ROWS; row++)
    for (int32_t at = route->entries[leaves[row]]; at;) {
      const bc_step *step = &route->steps[at];
      bool right = bc_goes_right(&step->test,
                                 bc_load_bin(block->sources[step->source], step->test.wide, row));
      leaves[row] = right ? (uint32_t)at + 1 : leaves[row];
      at = route->onward[2 * at + right];
    }
}
