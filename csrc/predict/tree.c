/* Checks trees that come from outside the grower. */
#include "predict/tree.h"

bool bc_tree_is_sound(const bc_tree *tree, const bc_column *columns, int32_t column_count,
                      uint8_t *parents) {
  if (tree->node_count % 2 != 1) return false;
  memset(parents, 0, (size_t)tree->node_count);
  int64_t levels = 0;
  for (int32_t index = 0; index < tree->node_count; index++) {
    const bc_node *node = &tree->nodes[index];
    if (index && !parents[index]) return false;
    if (node->feature < 0) continue;
    if (node->feature >= column_count || node->left <= index || node->left % 2 != 1 ||
        node->left >= tree->node_count || parents[node->left] || node->level_count < 0 ||
        node->missing_left > 1)
      return false;
    parents[node->left] = parents[node->left + 1] = 1;
    levels += node->level_count;
    const bc_column *column = &columns[node->feature];
    if (!column->categorical &&
        (node->level_count || node->last_left < 1 || node->last_left >= column->bin_count))
      return false;
  }
  return levels == tree->level_count;
}
