/* All rows take one step at a time. The steps are independent and have no branch, so their cache
 * misses overlap; a leaf steps to itself, and every few steps those that have arrived drop out. */
#include "predict/walk.h"

#include "predict/router.h"

enum { MASK_BINS = 64 };

bc_walk_node bc_make_walk_node(bc_arena *arena, int32_t left, const bc_test *test,
                               int32_t bin_count, int32_t source) {
  bc_walk_node made = {(uint32_t)source & 0xfffffff, test->wide, BC_WALK_ORDERED, (uint32_t)left,
                       0};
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

BC_INLINE uint16_t bin_at(bc_walk_node node, bool plain, const uint8_t *bins, size_t row) {
  if (plain) return bins[row];
  uint16_t bin;
  memcpy(&bin, bins + (row << node.wide), sizeof bin);
  return bin & (uint16_t)(0xff | -node.wide);
}

BC_INLINE bool goes_right(bc_walk_node node, bool plain, uint16_t bin) {
  if (!plain && node.kind == BC_WALK_LIST)
    return bc_goes_right((const bc_test *)(uintptr_t)node.test, bin);
  const unsigned above = (uint16_t)(bin - (node.test >> 16)) > (uint16_t)node.test;
  return plain ? above : ((node.test >> bin % MASK_BINS & node.kind) | (above & ~node.kind)) & 1;
}

/* Either the rows of a block go through one tree, or `row_bins` goes through many. */
typedef struct {
  const bc_walk_node *const *roots;
  bool plain;
  const void *const *sources;
  const uint16_t *row_bins;
} walk_job;

BC_INLINE uint32_t step_on(walk_job job, const bc_walk_node *nodes, uint32_t at, size_t number) {
  const bc_walk_node node = nodes[at];
  const uint16_t bin = job.sources ? bin_at(node, job.plain, job.sources[node.source], number)
                                   : job.row_bins[node.source];
  return node.left + goes_right(node, job.plain, bin);
}

BC_INLINE void walk(walk_job job, int32_t count, uint32_t *restrict leaves) {
  enum { STEPS_BETWEEN_LOOKS = 4 };
  _Static_assert(BC_BLOCK_ROWS <= 256, "a walker's number must fit a byte");
  uint32_t places[BC_BLOCK_ROWS] = {0};
  uint8_t numbers[BC_BLOCK_ROWS], goes_on[BC_BLOCK_ROWS];
  const bc_walk_node *const shared = job.roots[0];
  for (int32_t number = 0; number < count; number++) numbers[number] = (uint8_t)number;
  for (int steps = 2 * STEPS_BETWEEN_LOOKS; count; steps = STEPS_BETWEEN_LOOKS) {
    for (int step = 0; step < steps; step++)
#pragma GCC unroll 4
      for (int32_t i = 0; i < count; i++)
        places[i] =
            step_on(job, job.sources ? shared : job.roots[numbers[i]], places[i], numbers[i]);
    for (int32_t i = 0; i < count; i++) {
      const bc_walk_node *node = &(job.sources ? shared : job.roots[numbers[i]])[places[i]];
      leaves[numbers[i]] = (uint32_t)(node->test >> 32);
      goes_on[i] = node->left != places[i];
    }
    size_t kept = 0;
    for (int32_t i = 0; i < count; kept += goes_on[i++])
      places[kept] = places[i], numbers[kept] = numbers[i];
    count = (int32_t)kept;
  }
}

void bc_walk_block(const bc_walk_node *nodes, bool plain, const void *const *sources, int32_t count,
                   uint32_t *leaves) {
  if (!sources) return; /* never so, but the loops are then compiled without the other case */
  if (plain)
    walk((walk_job){&nodes, true, sources, NULL}, count, leaves);
  else
    walk((walk_job){&nodes, false, sources, NULL}, count, leaves);
}

void bc_walk_trees(const bc_walk_node *const *roots, bool plain, const uint16_t *bins,
                   int32_t count, uint32_t *leaves) {
  if (plain)
    walk((walk_job){roots, true, NULL, bins}, count, leaves);
  else
    walk((walk_job){roots, false, NULL, bins}, count, leaves);
}
