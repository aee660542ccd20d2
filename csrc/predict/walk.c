/* All rows take one step at a time. The steps are independent and have no branch, so their cache
 * misses overlap; a leaf steps to itself, and every few steps those that have arrived drop out. */
#include "predict/walk.h"

#include "predict/test.h"

/* The words begin with the empty set, and then the sets of all ordered splits. */
enum { WORD_BINS = 32, SET_WORDS = BC_BYTE_BINS / WORD_BINS, SHARED_SETS = 1 + 2 * BC_BYTE_BINS };

static uint32_t ordered_set(uint32_t last_left, bool missing_left) {
  return (1 + last_left + missing_left * BC_BYTE_BINS) * SET_WORDS;
}

void bc_walk_tests_take(bc_walk_tests *tests, bc_arena *arena, int64_t category_splits) {
  const int64_t words = (SHARED_SETS + category_splits) * SET_WORDS;
  arena->failed |= words > UINT32_MAX;
  *tests =
      (bc_walk_tests){BC_TAKE(arena, uint32_t, words),
                      BC_TAKE(arena, bc_test, category_splits), SHARED_SETS * SET_WORDS, 0};
  for (uint32_t last_left = 0; tests->words && last_left < BC_BYTE_BINS; last_left++) {
    uint32_t *set = tests->words + ordered_set(last_left, true);
    for (uint32_t word = last_left / WORD_BINS; word < SET_WORDS; word++)
      set[word] = word * WORD_BINS > last_left ? UINT32_MAX : ~UINT32_C(1) << last_left % WORD_BINS;
    set = memcpy(tests->words + ordered_set(last_left, false), set, SET_WORDS * sizeof *set);
    set[0] |= 1 << BC_MISSING_BIN;
  }
}

void bc_walk_tests_extend(bc_walk_tests *tests, const bc_walk_tests *earlier, bc_arena *arena,
                          int64_t category_splits) {
  bc_walk_tests_take(tests, arena,
                     category_splits + earlier->word_count / SET_WORDS + earlier->list_count);
  if (arena->failed || !earlier->words) return;
  tests->word_count = earlier->word_count, tests->list_count = earlier->list_count;
  memcpy(tests->words, earlier->words, earlier->word_count * sizeof *tests->words);
  memcpy(tests->lists, earlier->lists, earlier->list_count * sizeof *tests->lists);
}

bc_walk_node bc_make_walk_node(bc_walk_tests *tests, int32_t left, const bc_test *test,
                               int32_t bin_count, int32_t source) {
  bc_walk_node made = {(uint32_t)source, (uint32_t)left, 0, 0};
  if (test->wide && test->level_count < 0) {
    const uint32_t wrap = !test->missing_left;
    made.source |= BC_WALK_WIDE;
    made.extra = wrap << 16 | (test->last_left - wrap);
  } else if (test->wide) {
    made.source |= BC_WALK_WIDE | BC_WALK_LISTED;
    tests->lists[made.set = tests->list_count++] = *test;
  } else if (test->level_count < 0) {
    made.set = ordered_set(test->last_left, test->missing_left);
  } else {
    const size_t words = (size_t)bc_divide_up(bin_count, WORD_BINS);
    memcpy(tests->words + (made.set = tests->word_count), test->right_set,
           words * sizeof(uint32_t));
    tests->word_count += (uint32_t)words;
  }
  return made;
}

/* Either the rows of a block go through one tree, or `row_bins` goes through many. */
typedef struct {
  const bc_walk_node *const *roots;
  bc_walk_tests tests;
  bool narrow;
  const void *const *sources;
  const uint16_t *row_bins;
} walk_job;

BC_INLINE uint32_t bin_at(walk_job job, const bc_walk_node *node, size_t row) {
  const uint32_t source = job.narrow ? node->source : node->source % BC_WALK_WIDE;
  if (!job.sources) return job.row_bins[source];
  const uint8_t *bins = job.sources[source];
  if (job.narrow) return bins[row];
  const uint32_t wide = node->source / BC_WALK_WIDE & 1;
  uint16_t bin;
  memcpy(&bin, bins + (row << wide), sizeof bin);
  return bin & (0xff | -wide);
}

BC_INLINE uint32_t goes_right(walk_job job, const bc_walk_node *node, uint32_t bin) {
  if (!job.narrow && node->source & BC_WALK_LISTED)
    return bc_goes_right(&job.tests.lists[node->set], (uint16_t)bin);
  const uint32_t low = job.narrow ? bin : bin % BC_BYTE_BINS;
  const uint32_t in_set = job.tests.words[node->set + low / WORD_BINS] >> low % WORD_BINS & 1;
  if (job.narrow) return in_set;
  const uint32_t above = (uint16_t)(bin - (node->extra >> 16)) > (uint16_t)node->extra;
  return in_set | (above & node->source / BC_WALK_WIDE);
}

BC_INLINE void walk(walk_job job, int32_t count, uint32_t *restrict leaves) {
  enum { STEPS_BETWEEN_LOOKS = 4, WORD_ROWS = 64 };
  _Static_assert(BC_BLOCK_ROWS <= 256, "a walker's number must fit a byte");
  const bc_walk_node *places[BC_BLOCK_ROWS], *const shared = job.roots[0];
  uint8_t numbers[BC_BLOCK_ROWS];
  for (int32_t i = 0; i < count; i++)
    numbers[i] = (uint8_t)i, places[i] = job.sources ? shared : job.roots[i];
  for (int steps = 2 * STEPS_BETWEEN_LOOKS; count; steps = STEPS_BETWEEN_LOOKS) {
    for (int step = 0; step < steps; step++)
#pragma GCC unroll 4
      for (int32_t i = 0; i < count; i++) {
        const bc_walk_node *node = places[i];
        const uint32_t next = node->left + goes_right(job, node, bin_at(job, node, numbers[i]));
        __builtin_prefetch(places[i] = (job.sources ? shared : job.roots[numbers[i]]) + next);
      }
    /* A bit for each that goes on, so that no store's address waits for a node. */
    int32_t kept = 0;
    for (int32_t first = 0; first < count; first += WORD_ROWS) {
      uint64_t bits = 0;
      for (int32_t i = BC_MIN(first + WORD_ROWS, count); i-- > first;) {
        const bc_walk_node *node = places[i], *root = job.sources ? shared : job.roots[numbers[i]];
        leaves[numbers[i]] = node->extra;
        bits = 2 * bits + (root + node->left != node);
      }
      for (; bits; bits &= bits - 1, kept++) {
        const int32_t i = first + __builtin_ctzll(bits);
        places[kept] = places[i], numbers[kept] = numbers[i];
      }
    }
    count = kept;
  }
}

void bc_walk_block(const bc_walk_node *nodes, const bc_walk_tests *tests, bool narrow,
                   const void *const *sources, int32_t count, uint32_t *leaves) {
  if (!sources) return; /* never so, but the loops are then compiled without the other case */
  if (narrow)
    walk((walk_job){&nodes, *tests, true, sources, NULL}, count, leaves);
  else
    walk((walk_job){&nodes, *tests, false, sources, NULL}, count, leaves);
}

void bc_walk_trees(const bc_walk_node *const *roots, const bc_walk_tests *tests, bool narrow,
                   const uint16_t *bins, int32_t count, uint32_t *leaves) {
  if (narrow)
    walk((walk_job){roots, *tests, true, NULL, bins}, count, leaves);
  else
    walk((walk_job){roots, *tests, false, NULL, bins}, count, leaves);
}
