/* Small trees on a few ordered byte columns are replayed, a tree to each vector lane.
 * Any others are walked. */
#include "predict/row.h"

#include "kernels/kernels.h"

typedef struct {
  int32_t step_count;
  bc_lane_step *steps;
} lane_group;

struct bc_row_router {
  bc_arena arena;
  const bc_router *router;
  lane_group *groups; /* of BC_TREE_LANES trees each; NULL if the trees are walked */
  const bc_walk_node **roots;
  bc_walk_tests tests;
  bool narrow;
};

static void fill_group(bc_arena *arena, const bc_route *routes, int32_t count, lane_group *group) {
  for (int32_t lane = 0; lane < count; lane++)
    group->step_count = BC_MAX(group->step_count, routes[lane].step_count);
  if (!(group->steps = BC_TAKE(arena, bc_lane_step, group->step_count))) return;
  for (int32_t index = 0; index < group->step_count; index++) {
    bc_lane_step *out = &group->steps[index];
    memset(out->limit, INT8_MAX, sizeof out->limit); /* a finished tree sends nothing right */
    for (int32_t lane = 0; lane < count; lane++) {
      if (index >= routes[lane].step_count) continue;
      const bc_step *step = &routes[lane].steps[index];
      out->leaf[lane] = (uint8_t)step->leaf;
      out->source[lane] = (uint8_t)step->source;
      out->missing_right[lane] = step->test.missing_left ? 0 : UINT8_MAX;
      out->limit[lane] = (uint8_t)(step->test.last_left ^ 0x80);
    }
  }
}

static const bc_walk_node *walk_nodes(bc_walk_tests *tests, const bc_router *router,
                                      const bc_route *route, const bc_column *columns,
                                      bc_walk_node *nodes) {
  int32_t leaf_nodes[BC_REPLAY_STEPS + 1] = {0};
  nodes[0] = bc_walk_leaf(0, 0);
  for (int32_t index = 0; index < route->step_count; index++) {
    const bc_step *step = &route->steps[index];
    const int32_t left = 2 * index + 1;
    const int32_t bin_count = columns[router->source_columns[step->source]].bin_count;
    nodes[leaf_nodes[step->leaf]] =
        bc_make_walk_node(tests, left, &step->test, bin_count, step->source);
    nodes[leaf_nodes[step->leaf] = left] = bc_walk_leaf(left, step->leaf);
    nodes[leaf_nodes[index + 1] = left + 1] = bc_walk_leaf(left + 1, index + 1);
  }
  return nodes;
}

bc_row_router *bc_row_router_create(const bc_router *router, const bc_column *columns) {
  bc_arena first = {0};
  bc_row_router *rows = BC_TAKE(&first, bc_row_router, 1);
  if (!rows) return NULL;
  *rows = (bc_row_router){first, router, .narrow = true};
  bc_arena *arena = &rows->arena;
  const bc_route *routes = router->routes;
  int64_t node_count = 0, category_splits = 0;
  for (int32_t t = 0; t < router->tree_count; t++) {
    rows->narrow &= routes[t].narrow;
    for (int32_t index = 0; routes[t].steps && index < routes[t].step_count; index++)
      category_splits += routes[t].steps[index].test.level_count >= 0;
    node_count += routes[t].nodes ? 0 : 2 * routes[t].step_count + 1;
  }
  if (rows->narrow && !category_splits && !router->has_large_trees &&
      router->source_count <= BC_LANE_SOURCES) {
    rows->groups = BC_TAKE(arena, lane_group, bc_divide_up(router->tree_count, BC_TREE_LANES));
    for (int32_t t = 0; t < router->tree_count && !arena->failed; t += BC_TREE_LANES)
      fill_group(arena, routes + t, BC_MIN(BC_TREE_LANES, router->tree_count - t),
                 &rows->groups[t / BC_TREE_LANES]);
  } else {
    rows->roots = BC_TAKE(arena, const bc_walk_node *, router->tree_count);
    bc_walk_tests_extend(&rows->tests, &router->tests, arena, category_splits);
    bc_walk_node *nodes = BC_TAKE(arena, bc_walk_node, node_count);
    for (int32_t t = 0; t < router->tree_count && !arena->failed; t++) {
      rows->roots[t] = routes[t].nodes
                           ? routes[t].nodes
                           : walk_nodes(&rows->tests, router, &routes[t], columns, nodes);
      nodes += routes[t].nodes ? 0 : 2 * routes[t].step_count + 1;
    }
  }
  if (!arena->failed) return rows;
  bc_row_router_destroy(rows);
  return NULL;
}

void bc_row_router_destroy(bc_row_router *rows) {
  if (rows) bc_arena_free(&rows->arena);
}

int32_t bc_rows_worth_a_block(const bc_row_router *rows) { return rows->groups ? 112 : 48; }

void bc_add_row_scores(const bc_row_router *rows, const uint16_t *bins, int32_t outputs,
                       double *scores, int64_t stride) {
  const bc_router *router = rows->router;
  const int32_t step = rows->groups ? BC_TREE_LANES : BC_BLOCK_ROWS;
  uint8_t bytes[BC_LANE_SOURCES] = {0};
  uint32_t leaves[BC_BLOCK_ROWS];
  for (int32_t source = 0; rows->groups && source < router->source_count; source++)
    bytes[source] = (uint8_t)bins[source];
  for (int32_t first = 0; first < router->tree_count; first += step) {
    const int32_t count = BC_MIN(step, router->tree_count - first);
    const bc_route *routes = router->routes + first;
    if (rows->groups)
      bc_kernels->replay_row(rows->groups[first / step].steps,
                             rows->groups[first / step].step_count, bytes, router->source_count,
                             leaves);
    else
      bc_walk_trees(rows->roots + first, &rows->tests, rows->narrow, bins, count, leaves);
    if (outputs == 1 && !routes->share_ranges) { /* a sum in a register does not wait for stores */
      double sum = *scores;
      for (int32_t i = 0; i < count; i++) sum += routes[i].values[leaves[i]];
      *scores = sum;
      continue;
    }
    for (int32_t i = 0, output = first % outputs; i < count;
         i++, output = output + 1 < outputs ? output + 1 : 0) {
      if (routes[i].share_ranges)
        bc_add_shares(&routes[i], leaves[i], scores, stride);
      else
        scores[output * stride] += routes[i].values[leaves[i]];
    }
  }
}
