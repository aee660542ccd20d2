/* All rows take one step at a time. The steps are independent and have no branch, so their cache
 * misses overlap; rows that have reached a leaf drop out of the list. */
#include "predict/walk.h"

#include "predict/router.h"

enum { MASK_BINS = 64 };

bc_walk_node bc_make_walk_node(bc_arena *arena, const bc_node *node, const bc_test *test,
                               int32_t bin_count, int32_t source) {
  bc_walk_node made = {(uint32_t)source & 0xfffffff, test->wide, BC_WALK_ORDERED,
                       (uint32_t)node->left, 0};
  if (test->level_count < 0) {
    const uint64_t wrap = !test->missing_left;
    made.test = wrap << 16 | (test->last_left - wrap);
  } else if (bin_count <= MASK_BINS) {
    made.kind = BC_WALK_MASK;
    memcpy(&made.test, test->right_set, sizeof made.test);
  } else {
    bc_test *kept = BC_TAKE(arena, bc_test, 1);
    if (kept) *kept = *test;
    made.kind = BC_WALK_LIST;
    made.test = (uintptr_t)kept;
  }
  return made;
}

BC_INLINE bool goes_right(bc_walk_node node, bool plain, const uint8_t *bins, size_t row) {
  uint16_t bin = bins[row];
  if (!plain) {
    memcpy(&bin, bins + (row << node.wide), sizeof bin);
    bin &= (uint16_t)(0xff | -node.wide);
    if (node.kind == BC_WALK_LIST) return bc_goes_right((const bc_test *)(uintptr_t)node.test, bin);
  }
  const unsigned above = (uint16_t)(bin - (node.test >> 16)) > (uint16_t)node.test;
  return plain ? above : ((node.test >> bin % MASK_BINS & node.kind) | (above & ~node.kind)) & 1;
}

BC_INLINE void walk(const bc_walk_node *restrict nodes, bool plain,
                    const void *const *restrict sources, int32_t count, uint32_t *restrict leaves) {
  uint64_t walking[BC_BLOCK_ROWS]; /* the node, and the row in the lowest byte */
  for (int32_t row = 0; row < count; row++) walking[row] = (uint64_t)row;
  while (count) {
    size_t kept = 0;
#pragma GCC unroll 2
    for (int32_t i = 0; i < count; i++) {
      const size_t row = walking[i] & 0xff;
      const bc_walk_node node = nodes[walking[i] >> 8];
      leaves[row] = (uint32_t)node.test;
      walking[kept] =
          (uint64_t)(node.left + goes_right(node, plain, sources[node.source], row)) << 8 | row;
      kept += node.left != 0;
    }
    count = (int32_t)kept;
  }
}

void bc_walk_block(const bc_walk_node *nodes, bool plain, const void *const *sources, int32_t count,
                   uint32_t *leaves) {
  _Static_assert(BC_BLOCK_ROWS <= 256, "a row must fit a byte");
  if (plain)
    walk(nodes, true, sources, count, leaves);
  else
    walk(nodes, false, sources, count, leaves);
}
