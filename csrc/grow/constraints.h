/* Monotone and interaction constraints, by column of the matrix. */
#ifndef BC_CONSTRAINTS_H
#define BC_CONSTRAINTS_H

#include "data/layout.h"
#include "predict/tree.h"

typedef struct {
  const int8_t *directions; /* 1 rising, -1 falling, 0 free; NULL if all are free */
  /* A bit for each set of columns that may share a path, `set_bytes` per column; or NULL.
   * A column in no set shares a path with no other. */
  const uint8_t *sets;
  int32_t set_bytes;
} bc_constraints;

/* Missing values have no place in the order, so splitting them from the rest is always free. */
int bc_split_direction(const bc_constraints *constraints, const bc_layout *layout,
                       const bc_node *node);

/* Narrows the bounds of two children, which start as their parent's, to either side of `middle`. */
void bc_part_bounds(int direction, double middle, bc_bounds *left, bc_bounds *right);

/* Moves every node's value within ±`max_step`, and into the order that the directions ask for.
 * It runs last, so the guarantee holds however the values were found. `bounds` is one per node. */
void bc_bound_values(const bc_constraints *constraints, const bc_layout *layout, double max_step,
                     bc_bounds *bounds, bc_tree *tree);

/* Clears the features that may not follow a path whose columns are all in `path_sets`,
 * and whose last split is on `last_column`. */
void bc_keep_allowed(const bc_constraints *constraints, const bc_layout *layout,
                     const uint8_t *path_sets, int32_t last_column, uint8_t *features);

#endif
