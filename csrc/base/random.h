/* Counter-based random numbers: a draw depends on its seed and counter alone,
 * never on which thread or shard asks for it, or when. */
#ifndef BC_RANDOM_H
#define BC_RANDOM_H

#include "base/common.h"

/* Separate streams, so that one use of a seed says nothing about another. */
enum {
  BC_STREAM_ROUNDING = 1,
  BC_STREAM_PROBE,
  BC_STREAM_ROWS,
  BC_STREAM_TREE_COLUMNS,
  BC_STREAM_NODE_COLUMNS,
  BC_STREAM_LEVEL_COLUMNS,
  BC_STREAM_NODE_CUTS = -1, /* apart from the counters of a node's own draws */
  BC_STREAM_LEFT_CHILD = -2,
  BC_STREAM_RIGHT_CHILD = -3,
};

/* SplitMix64's output function. The result can seed further draws. */
BC_INLINE uint64_t bc_random(uint64_t seed, uint64_t counter) {
  uint64_t bits = seed + (counter + 1) * UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

BC_INLINE uint32_t bc_random_below(uint64_t seed, uint64_t counter, uint32_t bound) {
  return (uint32_t)((bc_random(seed, counter) >> 32) * bound >> 32);
}

/* MurmurHash3's finaliser, keyed twice. It has 32-bit lanes, for loops over rows. */
BC_INLINE uint32_t bc_random_for_row(uint64_t seed, uint32_t row) {
  uint32_t bits = row + (uint32_t)seed;
  bits = (bits ^ bits >> 16) * 0x85ebca6bu;
  bits = (bits ^ bits >> 13 ^ (uint32_t)(seed >> 32)) * 0xc2b2ae35u;
  return bits ^ bits >> 16;
}

/* The seed that gives each row the draw of the row `shift` further on. */
BC_INLINE uint64_t bc_shift_rows(uint64_t seed, uint32_t shift) {
  return seed >> 32 << 32 | (uint32_t)(seed + shift);
}

/* The row drawn from the `index`th of `count` equal stretches: unbiased on sorted tables. */
BC_INLINE int64_t bc_spread_row(uint64_t seed, int64_t index, int64_t count, int64_t rows) {
  if (count >= rows) return index;
  int64_t begin = index * rows / count, end = (index + 1) * rows / count;
  return begin + bc_random_below(seed, (uint64_t)index, (uint32_t)(end - begin));
}

#endif
