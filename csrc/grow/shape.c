/* Nodes are numbered as predict/tree.h describes. */
#include "grow/shape.h"

void bc_shape_take(bc_shape *shape, bc_arena *arena, const bc_growth *growth, bool has_categories) {
  const int64_t leaves = growth->max_leaves;
  *shape = (bc_shape){
      .growth = *growth,
      .frontier = {.order = growth->order, .heap = BC_TAKE(arena, bc_leaf *, leaves)},
      .tree = {
          .nodes = BC_TAKE(arena, bc_node, 2 * leaves),
          .levels = BC_TAKE(arena, uint16_t, has_categories ? leaves * BC_SPLIT_LEVELS : 0)}};
}

void bc_shape_reset(bc_shape *shape) {
  shape->tree.nodes[0] = (bc_node){.feature = -1};
  shape->tree.node_count = 1;
  shape->tree.level_count = shape->frontier.count = 0;
}

bc_leaf *bc_shape_next(bc_shape *shape) {
  return shape->frontier.count && !bc_shape_is_full(shape) ? bc_frontier_pop(&shape->frontier)
                                                           : NULL;
}

bc_node *bc_shape_split(bc_shape *shape, bc_leaf *leaf, bc_leaf *right) {
  bc_tree *tree = &shape->tree;
  const bc_split *split = &leaf->split;
  const int32_t left = tree->node_count, number = left / 2 + 1;
  bc_node *node = &tree->nodes[leaf->node];
  node->feature = split->column;
  node->left = left;
  node->last_left = (uint16_t)split->last_left;
  node->level_count = split->level_count;
  node->gain = split->gain;
  node->missing_left = split->missing_left;
  tree->nodes[left] = (bc_node){.feature = -1, .left = leaf->number};
  tree->nodes[left + 1] = (bc_node){.feature = -1, .left = number};
  for (int32_t i = 0; i < split->level_count; i++)
    tree->levels[tree->level_count++] = split->levels[i];
  tree->node_count += 2;

  right->number = number;
  right->node = left + 1;
  right->depth = ++leaf->depth;
  right->total = bc_sums_minus(leaf->total, split->left);
  leaf->node = left;
  leaf->total = split->left;
  return node;
}
