/* Finds rows' leaves in a run of trees, a block of rows at a time.
 * It serves training, validation and prediction alike, and is read-only once made. */
#ifndef BC_ROUTER_H
#define BC_ROUTER_H

#include "data/matrix.h"
#include "predict/walk.h"

typedef struct {
  int32_t step_count;
  bc_step *steps;      /* to replay a small tree */
  bc_walk_node *nodes; /* to walk a large one */
  const bc_walk_tests *tests;
  bool narrow;           /* no split is on a column of two bytes */
  double *values;        /* of the leaves, by leaf number */
  int32_t *share_ranges; /* by leaf: where its shares begin and end; NULL if it has a value */
  const uint16_t *classes;
  const double *shares;
} bc_route;

typedef struct {
  bc_arena arena;
  int32_t tree_count, source_count;
  bc_route *routes;
  bool has_large_trees;
  int32_t *source_columns; /* the columns that the steps read */
  bc_walk_tests tests;
} bc_router;

/* The bins of one block of rows. Each thread needs its own. */
typedef struct {
  const void **sources;
  uint16_t *scratch; /* for sparse sources, as are the cursors */
  int32_t *cursors;
  int32_t row_count;
} bc_block;

/* `columns` gives only their shapes. The trees' lists must outlive the router.
 * NULL when out of memory. */
bc_router *bc_router_create(const bc_tree *trees, int32_t tree_count, const bc_column *columns,
                            int32_t column_count);
void bc_router_destroy(bc_router *router);

bc_block *bc_blocks_take(bc_arena *arena, const bc_router *router, const bc_matrix *matrix,
                         int count);
void bc_block_load(bc_block *block, const bc_router *router, const bc_matrix *matrix,
                   int64_t first_row);

/* Needs room for BC_BLOCK_ROWS leaf numbers; those past the matrix's end mean nothing. */
void bc_route_block(const bc_route *route, const bc_block *block, uint32_t *leaves);

/* Adds a leaf's shares to one row's scores, which lie `stride` apart. */
BC_INLINE void bc_add_shares(const bc_route *route, uint32_t leaf, double *scores, int64_t stride) {
  for (int32_t at = route->share_ranges[2 * leaf]; at < route->share_ranges[2 * leaf + 1]; at++)
    scores[route->classes[at] * stride] += route->shares[at];
}

#endif
