/* A tree under construction: its limits, its nodes, and the order in which leaves split.
 * It knows nothing of how a leaf's best split is found. */
#ifndef BC_SHAPE_H
#define BC_SHAPE_H

#include "grow/frontier.h"
#include "predict/tree.h"

typedef struct {
  int32_t max_leaves, max_depth;
  bc_order order;
  double tree_feature_share, level_feature_share, node_feature_share;
  int64_t histogram_bytes;
} bc_growth;

typedef struct {
  bc_growth growth;
  bc_frontier frontier;
  bc_tree tree; /* its nodes' sums and values are left for the caller */
} bc_shape;

void bc_shape_take(bc_shape *shape, bc_arena *arena, const bc_growth *growth, bool has_categories);

/* Starts again, from one leaf. */
void bc_shape_reset(bc_shape *shape);

BC_INLINE bool bc_shape_is_full(const bc_shape *shape) {
  return bc_leaf_count(&shape->tree) >= shape->growth.max_leaves;
}

BC_INLINE bool bc_shape_can_split(const bc_shape *shape, const bc_criterion *criterion,
                                  const bc_leaf *leaf) {
  return !bc_shape_is_full(shape) && leaf->depth < shape->growth.max_depth &&
         leaf->total.count >= 2 * criterion->min_rows &&
         leaf->total.hessian >= 2 * criterion->min_hessian;
}

/* The leaf that splits next, taken off the frontier; NULL when the tree is finished. */
bc_leaf *bc_shape_next(bc_shape *shape);

/* Records the leaf's split and turns the leaf into its left child. Returns the split's node. */
bc_node *bc_shape_split(bc_shape *shape, bc_leaf *leaf, bc_leaf *right);

#endif
