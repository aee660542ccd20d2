/* Lists one output's splits of a tree depth first, as the SHAP kernel takes them.
 * A branch whose leaves all have one value counts as a leaf. In a tree that serves many classes,
 * that leaves out most splits for each class. */
#ifndef BC_OUTLINE_H
#define BC_OUTLINE_H

#include "predict/tree.h"

/* How rows find their way at a listed split. */
typedef struct {
  bc_test test;
  int32_t column;
  int32_t earlier; /* twice the nearest split above on this player, plus its branch; or -1 */
  bool right_first;
} bc_fork;

typedef struct {
  int32_t split_count;
  int32_t most_players; /* on one path */
  double mean;          /* of the leaves, by the branches' weights */
} bc_outline;

typedef struct bc_outliner bc_outliner;

/* `players` has each column's, below `column_count`. Branches are weighed by their hessians or
 * else their rows. NULL when out of memory. */
bc_outliner *bc_outliner_take(bc_arena *arena, int32_t most_nodes, const bc_column *columns,
                              const int32_t *players, int32_t column_count, bool by_hessian);

/* The splits on the longest path. */
int32_t bc_tree_depth(bc_outliner *outliner, const bc_tree *tree);

/* `splits` and `forks` need room for all of the tree's splits. */
bc_outline bc_outline_tree(bc_outliner *outliner, const bc_tree *tree, int32_t output,
                           bc_shap_split *splits, bc_fork *forks);

#endif
