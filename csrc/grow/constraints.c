/* A monotone split puts a bound between its children, which all their descendants keep to. */
#include "grow/constraints.h"

int bc_split_direction(const bc_constraints *constraints, const bc_layout *layout,
                       const bc_node *node) {
  if (!constraints->directions) return 0;
  bool parts_values = node->last_left < layout->columns[node->feature].bin_count - 1;
  return parts_values ? constraints->directions[node->feature] : 0;
}

void bc_part_bounds(int direction, double middle, bc_bounds *left, bc_bounds *right) {
  if (direction > 0) left->highest = right->lowest = middle;
  if (direction < 0) left->lowest = right->highest = middle;
}

void bc_bound_values(const bc_constraints *constraints, const bc_layout *layout, double max_step,
                     bc_bounds *bounds, bc_tree *tree) {
  bounds[0] = (bc_bounds){-max_step, max_step};
  for (int32_t index = 0; index < tree->node_count; index++) {
    bc_node *node = &tree->nodes[index];
    const bc_bounds own = bounds[index];
    node->value = bc_within(own, node->value);
    if (node->feature < 0) continue;
    bounds[node->left] = bounds[node->left + 1] = own;
    int direction = bc_split_direction(constraints, layout, node);
    double left = bc_within(own, tree->nodes[node->left].value);
    double right = bc_within(own, tree->nodes[node->left + 1].value);
    bool in_order = direction * (right - left) >= 0;
    double middle = bc_within(own, in_order ? (left + right) / 2 : bc_children_mean(tree, node));
    bc_part_bounds(direction, middle, &bounds[node->left], &bounds[node->left + 1]);
  }
}

void bc_keep_allowed(const bc_constraints *constraints, const bc_layout *layout,
                     const uint8_t *path_sets, int32_t last_column, uint8_t *features) {
  for (int32_t f = 0; f < layout->feature_count; f++) {
    const int64_t column = layout->features[f].column;
    uint8_t shared = column == last_column;
    for (int32_t byte = 0; byte < constraints->set_bytes; byte++)
      shared |= path_sets[byte] & constraints->sets[column * constraints->set_bytes + byte];
    features[f] &= shared != 0;
  }
}
