/* A small tree's splits are replayed on whole vectors of rows. A large tree is walked. */
#include "predict/router.h"

#include "kernels/kernels.h"
#include "predict/test.h"

typedef struct {
  bc_router *router;
  const bc_column *columns;
  int32_t *column_sources; /* each column's source plus one, or 0 */
  int32_t *leaf_numbers, *split_nodes;
  uint16_t *layers;
} compiler;

static bool is_large(const bc_tree *tree) { return tree->node_count / 2 > BC_REPLAY_STEPS; }

static bool has_categories(const bc_column *columns, int32_t count) {
  while (count && !columns[count - 1].categorical) count--;
  return count;
}

static int32_t source_of(const compiler *c, int32_t column) {
  int32_t *source = &c->column_sources[column];
  if (!*source) {
    c->router->source_columns[c->router->source_count] = column;
    *source = ++c->router->source_count;
  }
  return *source - 1;
}

static void compile_leaf(const bc_node *node, int32_t index, int32_t *shares, bc_route *route) {
  route->values[node->left] = node->value;
  if (route->nodes) route->nodes[index] = bc_walk_leaf(index, node->left);
  if (!route->share_ranges) return;
  route->share_ranges[2 * node->left] = *shares;
  route->share_ranges[2 * node->left + 1] = *shares += node->last_left;
}

static void compile_tree(compiler *c, const bc_tree *tree, bc_route *route) {
  c->leaf_numbers[0] = 0;
  for (int32_t index = 0, shares = 0; index < tree->node_count; index++) {
    const bc_node *node = &tree->nodes[index];
    if (node->feature < 0) {
      compile_leaf(node, index, &shares, route);
      continue;
    }
    c->split_nodes[bc_split_number(node)] = index;
    c->leaf_numbers[node->left] = c->leaf_numbers[index];
    c->leaf_numbers[node->left + 1] = bc_split_number(node) + 1;
  }
  const uint16_t *levels = tree->levels;
  route->narrow = true;
  for (int32_t step = 0; step < route->step_count; step++) {
    const int32_t index = c->split_nodes[step];
    const bc_node *node = &tree->nodes[index];
    const bc_column *column = &c->columns[node->feature];
    bc_step made = {c->leaf_numbers[index], source_of(c, node->feature),
                    bc_make_test(node, levels, column)};
    levels += node->level_count;
    route->narrow &= !made.test.wide;
    if (!route->nodes) c->layers = bc_layer_levels(&made.test, c->layers);
    if (route->nodes)
      route->nodes[index] = bc_make_walk_node(&c->router->tests, node->left, &made.test,
                                              column->bin_count, made.source);
    else
      route->steps[step] = made;
  }
}

bc_router *bc_router_create(const bc_tree *trees, int32_t tree_count, const bc_column *columns,
                            int32_t column_count) {
  int64_t leaf_count = 0, step_count = 0, walk_count = 0, range_count = 0, most_nodes = 0;
  int64_t replayed_levels = 0;
  for (const bc_tree *tree = trees; tree < trees + tree_count; tree++) {
    leaf_count += bc_leaf_count(tree);
    step_count += is_large(tree) ? 0 : tree->node_count / 2;
    replayed_levels += is_large(tree) ? 0 : tree->level_count;
    walk_count += is_large(tree) ? tree->node_count : 0;
    range_count += tree->share_count ? tree->node_count + 1 : 0;
    most_nodes = BC_MAX(most_nodes, tree->node_count);
  }
  bc_arena arena = {0};
  bc_router *router = BC_TAKE(&arena, bc_router, 1);
  bc_route *routes = BC_TAKE(&arena, bc_route, tree_count);
  bc_step *steps = BC_TAKE(&arena, bc_step, step_count);
  bc_walk_node *nodes = BC_TAKE(&arena, bc_walk_node, walk_count);
  double *values = BC_TAKE(&arena, double, leaf_count);
  int32_t *ranges = BC_TAKE(&arena, int32_t, range_count);
  int32_t *source_columns = BC_TAKE(&arena, int32_t, BC_MIN(leaf_count, column_count));
  int32_t *work = BC_TAKE(&arena, int32_t, column_count + 2 * most_nodes);
  uint16_t *layers = BC_TAKE(&arena, uint16_t, BC_LAYERED_ROOM * replayed_levels);
  bc_walk_tests tests = {0};
  if (walk_count)
    bc_walk_tests_take(&tests, &arena, has_categories(columns, column_count) * walk_count / 2);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  *router = (bc_router){arena, tree_count, 0, routes, walk_count > 0, source_columns, tests};
  compiler c = {router, columns, work, work + column_count, work + column_count + most_nodes,
                layers};
  for (const bc_tree *tree = trees; tree < trees + tree_count; tree++, routes++) {
    *routes = (bc_route){.step_count = tree->node_count / 2,
                         .tests = &router->tests,
                         .values = values,
                         .classes = tree->classes,
                         .shares = tree->shares};
    values += routes->step_count + 1;
    if (is_large(tree))
      routes->nodes = nodes, nodes += tree->node_count;
    else
      routes->steps = steps, steps += routes->step_count;
    if (tree->share_count) routes->share_ranges = ranges, ranges += tree->node_count + 1;
    compile_tree(&c, tree, routes);
  }
  return router;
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
                           BC_TAKE(arena, uint16_t, sparse_sources * BC_BLOCK_ROWS),
                           BC_TAKE(arena, int32_t, sparse_sources), 0};
  return blocks;
}

void bc_block_load(bc_block *block, const bc_router *router, const bc_matrix *matrix,
                   int64_t first_row) {
  uint16_t *scratch = block->scratch;
  int32_t *cursor = block->cursors;
  block->row_count = (int32_t)BC_MIN(BC_BLOCK_ROWS, matrix->row_count - first_row);
  for (int32_t source = 0; source < router->source_count; source++) {
    const bc_column *column = &matrix->columns[router->source_columns[source]];
    if (column->rows) {
      bc_column_spread(column, first_row, BC_BLOCK_ROWS, cursor++, scratch);
      block->sources[source] = scratch;
      scratch += BC_BLOCK_ROWS;
      continue;
    }
    const char *bins = block->sources[source] =
        bc_column_read(column, first_row, BC_BLOCK_ROWS, NULL);
    /* There are more columns than the hardware follows as streams. */
    size_t bytes = BC_BLOCK_ROWS * bc_column_width(column);
    for (size_t ahead = bytes; ahead < 2 * bytes; ahead += BC_CACHE_LINE)
      __builtin_prefetch(bins + ahead);
  }
}

void bc_route_block(const bc_route *route, const bc_block *block, uint32_t *leaves) {
  if (route->nodes)
    bc_walk_block(route->nodes, route->tests, route->narrow, block->sources, block->row_count,
                  leaves);
  else
    bc_kernels->replay(route->steps, route->step_count, block->sources, leaves);
}
