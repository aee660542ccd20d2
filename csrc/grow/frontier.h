/* The leaves that have a split waiting, in the order they should take it. */
#ifndef BC_FRONTIER_H
#define BC_FRONTIER_H

#include "grow/histogram.h"
#include "grow/split.h"

typedef struct {
  int32_t number, node, depth;
  bc_sums total;
  bc_bounds bounds;
  int32_t last_column;     /* of the split above it */
  bc_histogram *histogram; /* NULL if it was never built, or had to make room */
  bc_split split;
} bc_leaf;

typedef enum {
  BC_BEST_FIRST,
  BC_SHALLOW_FIRST, /* within a level, the higher gain */
  BC_NEWEST_FIRST,  /* for trees with no limit on leaves, as it keeps a branch's rows in cache */
  BC_SYMMETRIC,     /* a level at once, with no frontier: see symmetric.h */
} bc_order;

typedef struct {
  bc_order order;
  int32_t count;
  bc_leaf **heap;
} bc_frontier;

void bc_frontier_push(bc_frontier *frontier, bc_leaf *leaf);
bc_leaf *bc_frontier_pop(bc_frontier *frontier);

/* The last in line among the leaves that hold a histogram; NULL if none does. */
bc_leaf *bc_frontier_last_holder(const bc_frontier *frontier);

#endif
