/* Checks trees that come from outside the grower. */
#include "predict/tree.h"

bool bc_tree_is_sound(const bc_tree *tree, const bc_column *columns, int32_t column_count,
                      int32_t *numbers) {
  if (tree->node_count % 2 != 1) return false;
  memset(numbers, -1, (size_t)tree->node_count * sizeof *numbers);
  numbers[0] = 0;
  int64_t levels = 0;
  for (int32_t index = 0; index < tree->node_count; index++) {
    const bc_node *node = &tree->nodes[index];
    if (numbers[index] < 0) return false;
    if (node->feature < 0) {
      if (node->left != numbers[index] || node->level_count) return false;
      continue;
    }
    if (node->feature >= column_count || node->left <= index || node->left % 2 != 1 ||
        node->left >= tree->node_count || numbers[node->left] >= 0 || node->level_count < 0 ||
        node->missing_left > 1 || node->level_count > tree->level_count - levels)
      return false;
    numbers[node->left] = numbers[index];
    numbers[node->left + 1] = bc_split_number(node) + 1;
    levels += node->level_count;
    const bc_column *column = &columns[node->feature];
    if (column->categorical && node->last_left) return false;
    if (!column->categorical &&
        (node->level_count || node->last_left < 1 || node->last_left >= column->bin_count))
      return false;
  }
  return levels == tree->level_count;
}

void bc_set_leaf_values(const bc_tree *tree, const double *by_leaf) {
  for (int32_t index = tree->node_count - 1; index >= 0; index--) {
    bc_node *node = &tree->nodes[index];
    node->value = node->feature < 0 ? by_leaf[node->left] : bc_children_mean(tree, node);
  }
}
