/* Routes rows through a tree with too many splits to replay. */
#ifndef BC_WALK_H
#define BC_WALK_H

#include "predict/tree.h"

typedef enum { BC_WALK_ORDERED, BC_WALK_MASK, BC_WALK_LIST } bc_walk_kind;

typedef struct {
  uint32_t source : 28, wide : 1, kind : 2;
  uint32_t left; /* 0 for a leaf */
  /* A leaf's number; or the highest bin on the left, with 1 << 16 if missing values go right;
   * or a bit for each bin that goes right; or a bc_test's address. */
  uint64_t test;
} bc_walk_node;

/* Writes the leaf numbers of a block's first `count` rows. `plain` says that every split is
 * ordered, on one-byte bins. */
void bc_walk_block(const bc_walk_node *nodes, bool plain, const void *const *sources, int32_t count,
                   uint32_t *leaves);

bc_walk_node bc_make_walk_node(bc_arena *arena, const bc_node *node, const bc_test *test,
                               int32_t bin_count, int32_t source);

#endif
