/* Routes rows through a tree with too many splits to replay. */
#ifndef BC_WALK_H
#define BC_WALK_H

#include "predict/tree.h"

typedef enum { BC_WALK_ORDERED, BC_WALK_MASK, BC_WALK_LIST } bc_walk_kind;

typedef struct {
  uint32_t source : 28, wide : 1, kind : 2;
  uint32_t left; /* a leaf's own index */
  /* A leaf's number in the upper half; or the highest bin on the left, with 1 << 16 if missing
   * values go right; or a bit for each bin that goes right; or a bc_test's address. */
  uint64_t test;
} bc_walk_node;

BC_INLINE bc_walk_node bc_walk_leaf(int32_t index, int32_t number) {
  return (bc_walk_node){.left = (uint32_t)index, .test = (uint64_t)number << 32 | UINT16_MAX};
}

/* Writes the leaf numbers of a block's first `count` rows. `plain` says that every split is
 * ordered, on one-byte bins. */
void bc_walk_block(const bc_walk_node *nodes, bool plain, const void *const *sources, int32_t count,
                   uint32_t *leaves);

/* The same for one row, with a bin for each source, in at most BC_BLOCK_ROWS trees. */
void bc_walk_trees(const bc_walk_node *const *roots, bool plain, const uint16_t *bins,
                   int32_t count, uint32_t *leaves);

bc_walk_node bc_make_walk_node(bc_arena *arena, int32_t left, const bc_test *test,
                               int32_t bin_count, int32_t source);

#endif
