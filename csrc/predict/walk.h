/* Routes rows through a tree with too many splits to replay. */
#ifndef BC_WALK_H
#define BC_WALK_H

#include "predict/tree.h"

enum { BC_WALK_WIDE = 1 << 28, BC_WALK_LISTED = 1 << 29 };

/* On a byte column, every kind of split is the set of bins that go right. */
typedef struct {
  uint32_t source; /* plus the flags above, for a column of two bytes */
  uint32_t left;   /* a leaf's own index */
  uint32_t set;    /* where that begins in `words`; if listed, its test's place in `lists` */
  /* A leaf's number. If wide, the highest bin on the left, with 1 << 16 if missing goes right. */
  uint32_t extra;
} bc_walk_node;

/* What the nodes of many trees refer to. */
typedef struct {
  uint32_t *words;
  bc_test *lists;
  uint32_t word_count, list_count;
} bc_walk_tests;

/* There are `category_splits` splits on categories at most. */
void bc_walk_tests_take(bc_walk_tests *tests, bc_arena *arena, int64_t category_splits);

/* The same, and they begin with those of `earlier`, which may be zeroed. */
void bc_walk_tests_extend(bc_walk_tests *tests, const bc_walk_tests *earlier, bc_arena *arena,
                          int64_t category_splits);

BC_INLINE bc_walk_node bc_walk_leaf(int32_t index, int32_t number) {
  return (bc_walk_node){.left = (uint32_t)index, .extra = (uint32_t)number};
}

bc_walk_node bc_make_walk_node(bc_walk_tests *tests, int32_t left, const bc_test *test,
                               int32_t bin_count, int32_t source);

/* Writes the leaf numbers of a block's first `count` rows. `narrow` says that no split is wide. */
void bc_walk_block(const bc_walk_node *nodes, const bc_walk_tests *tests, bool narrow,
                   const void *const *sources, int32_t count, uint32_t *leaves);

/* The same for one row, with a bin for each source, in at most BC_BLOCK_ROWS trees. */
void bc_walk_trees(const bc_walk_node *const *roots, const bc_walk_tests *tests, bool narrow,
                   const uint16_t *bins, int32_t count, uint32_t *leaves);

#endif
