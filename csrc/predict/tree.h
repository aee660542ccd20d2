/* A tree as an array of nodes, in bin numbers.
 * Split n makes nodes 2n + 1 (left) and 2n + 2 (right). The left child keeps its parent's
 * leaf number and the right one gets n + 1, so the order of growth can be replayed. */
#ifndef BC_TREE_H
#define BC_TREE_H

#include "data/column.h"

typedef struct {
  int32_t feature;     /* a column of the matrix, which Python calls a table; -1 for a leaf */
  int32_t left;        /* from the tree's root; the right child follows. For a leaf, its number */
  int32_t level_count; /* categories: how many bins go left. Lists follow the order of splits */
  uint16_t last_left;  /* ordered columns: the highest bin that goes left. A leaf: its shares */
  uint8_t missing_left;
  uint8_t learned; /* the learner's bin of a split on a target statistic; unused in the core */
  int64_t rows;
  double hessian, gain, value;
} bc_node;

/* A tree that serves several classes lists its leaves' shares of them, in the order of nodes. */
typedef struct {
  int32_t node_count, level_count, share_count;
  bc_node *nodes;
  uint16_t *levels, *classes;
  double *shares;
} bc_tree;

BC_INLINE int32_t bc_leaf_count(const bc_tree *tree) { return tree->node_count / 2 + 1; }
BC_INLINE int32_t bc_split_number(const bc_node *node) { return node->left / 2; }

BC_INLINE double bc_children_mean(const bc_tree *tree, const bc_node *node) {
  const bc_node *left = &tree->nodes[node->left], *right = left + 1;
  double total = left->hessian + right->hessian, share = total > 0 ? right->hessian / total : 0.5;
  return left->value + (right->value - left->value) * share;
}

/* An inner node gets the mean of its leaves. */
void bc_set_leaf_values(const bc_tree *tree, const double *by_leaf);

/* True if routing any row through the tree stays within its arrays and these columns,
 * and ends at the leaf with that number.
 * `numbers` is scratch, one per node. */
bool bc_tree_is_sound(const bc_tree *tree, const bc_column *columns, int32_t column_count,
                      int32_t *numbers);

#endif
