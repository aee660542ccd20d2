/* Sends rows left or right: to split a leaf's row list, and to replay a whole tree. */

typedef enum { ORDERED_BYTES, ORDERED_WIDE, LEVEL_BYTES, LEVEL_WIDE } test_form;

BC_INLINE test_form form_of(const bc_test *test) {
  return (test_form)(2 * (test->level_count >= 0) + test->wide);
}

/* Masks of the U8_LANES rows from `at` on that go right. When missing values do, one is taken
 * from every bin, which wraps theirs to the top. The sign bit makes the comparison unsigned. */
BC_INLINE u8v goes_right(const bc_test *test, test_form form, const void *bins, int32_t at) {
  const int wrap = !test->missing_left;
  if (form == ORDERED_BYTES) {
    u8v moved = load_u8((const uint8_t *)bins + at) + (uint8_t)(0x80 - wrap);
    return (u8v)((i8v)moved > (int8_t)(test->last_left - wrap - 0x80));
  }
  if (form == LEVEL_BYTES) return in_set(load_u8((const uint8_t *)bins + at), test->right_set);

  u16v first = load_u16((const uint16_t *)bins + at);
  u16v second = load_u16((const uint16_t *)bins + at + U16_LANES);
  if (form == ORDERED_WIDE) {
    uint16_t move = (uint16_t)(0x8000 - wrap);
    int16_t limit = (int16_t)(test->last_left - wrap - 0x8000);
    return narrow_masks((u16v)((i16v)(first + move) > limit),
                        (u16v)((i16v)(second + move) > limit));
  }
  uint16_t missing = test->missing_left ? UINT16_MAX : 0;
  u16v first_left = (u16v)(first == 0) & missing, second_left = (u16v)(second == 0) & missing;
  if (test->layered) {
    /* Each row looks up the one level of a layer that it could have, as two bytes. */
    const u8v first_bytes = (u8v)(first % BC_LAYER * 0x202 + 0x100);
    const u8v second_bytes = (u8v)(second % BC_LAYER * 0x202 + 0x100);
    for (int32_t level = 0; level < test->level_count; level += BC_LAYER) {
      const uint8_t *layer = (const uint8_t *)(test->levels + level);
      first_left |= (u16v)(first == (u16v)look_up(layer, 2 * BC_LAYER, first_bytes));
      second_left |= (u16v)(second == (u16v)look_up(layer, 2 * BC_LAYER, second_bytes));
    }
    return ~narrow_masks(first_left, second_left);
  }
#pragma GCC unroll 4
  for (int32_t level = 0; level < test->level_count; level++) {
    first_left |= (u16v)(first == test->levels[level]);
    second_left |= (u16v)(second == test->levels[level]);
  }
  return ~narrow_masks(first_left, second_left);
}

static int32_t split_rows(const bc_test *test, const void *bins, const uint32_t *rows,
                          int32_t count, uint32_t *left, uint32_t *right) {
  const bc_test local = *test;
  const test_form form = form_of(test);
  const unsigned all_lanes = (1u << U32_LANES) - 1;
  int32_t i = 0, rights = 0;
  while (i < count) {
    uint64_t bits = mask_bits(goes_right(&local, form, bins, i));
    int32_t end = BC_MIN(count, i + U8_LANES);
    for (; i + U32_LANES <= end; i += U32_LANES, bits >>= U32_LANES) {
      u32v numbers = load_u32(rows + i);
      unsigned lanes = bits & all_lanes;
      keep_u32(left + i - rights, numbers, lanes ^ all_lanes);
      keep_u32(right + rights, numbers, lanes);
      rights += __builtin_popcount(lanes);
    }
    for (; i < end; i++, bits >>= 1) {
      left[i - rights] = right[rights] = rows[i];
      rights += bits & 1;
    }
  }
  return count - rights;
}

enum { BLOCK_VECTORS = BC_BLOCK_ROWS / U8_LANES };

/* Inlined, this would push the other forms' leaves out of the registers. */
static __attribute__((noinline)) void test_wide_levels(const bc_test *test, const void *bins,
                                                       u8v *restrict rights) {
  for (int part = 0; part < BLOCK_VECTORS; part++)
    rights[part] = goes_right(test, LEVEL_WIDE, bins, part * U8_LANES);
}

BC_INLINE void replay_step(const bc_step *step, test_form form, const void *bins, uint8_t new_leaf,
                           u8v *leaves) {
  u8v rights[BLOCK_VECTORS];
  if (form == LEVEL_WIDE) test_wide_levels(&step->test, bins, rights);
#pragma GCC unroll 16
  for (int part = 0; part < BLOCK_VECTORS; part++) {
    u8v moving =
        form == LEVEL_WIDE ? rights[part] : goes_right(&step->test, form, bins, part * U8_LANES);
    moving &= (u8v)(leaves[part] == (uint8_t)step->leaf);
    leaves[part] = select_bytes(moving, (u8v){0} + new_leaf, leaves[part]);
  }
}

static void replay(const bc_step *steps, int32_t count, const void *const *sources,
                   uint32_t *restrict out) {
  u8v leaves[BLOCK_VECTORS] = {{0}};
  for (int32_t index = 0; index < count; index++) {
    const bc_step *step = &steps[index];
    const void *bins = sources[step->source];
    uint8_t new_leaf = (uint8_t)(index + 1);
    switch (form_of(&step->test)) {
      case ORDERED_BYTES: replay_step(step, ORDERED_BYTES, bins, new_leaf, leaves); break;
      case ORDERED_WIDE: replay_step(step, ORDERED_WIDE, bins, new_leaf, leaves); break;
      case LEVEL_BYTES: replay_step(step, LEVEL_BYTES, bins, new_leaf, leaves); break;
      case LEVEL_WIDE: replay_step(step, LEVEL_WIDE, bins, new_leaf, leaves); break;
    }
  }
  uint8_t bytes[BC_BLOCK_ROWS];
#pragma GCC unroll 16
  for (int part = 0; part < BLOCK_VECTORS; part++) store_u8(bytes + part * U8_LANES, leaves[part]);
  for (int i = 0; i < BC_BLOCK_ROWS; i++) out[i] = bytes[i];
}

/* `bins` have their top bits flipped. */
BC_INLINE void replay_lanes(const bc_lane_step *steps, int32_t count, const uint8_t *restrict bins,
                            int32_t bin_count, bool has_missing, uint32_t *restrict out) {
  enum { PARTS = BC_TREE_LANES / U8_LANES };
  u8v leaves[PARTS] = {{0}}, new_leaf = {0};
  for (const bc_lane_step *step = steps; step < steps + count; step++) {
    new_leaf += 1;
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
      const int at = part * U8_LANES;
      const u8v bin = look_up(bins, bin_count, load_u8(step->source + at));
      u8v moving = (u8v)((i8v)bin > (i8v)load_u8(step->limit + at));
      if (has_missing) moving |= (u8v)(bin == 0x80) & load_u8(step->missing_right + at);
      moving &= (u8v)(leaves[part] == load_u8(step->leaf + at));
      leaves[part] = select_bytes(moving, new_leaf, leaves[part]);
    }
  }
  uint8_t bytes[BC_TREE_LANES];
  for (int part = 0; part < PARTS; part++) store_u8(bytes + part * U8_LANES, leaves[part]);
  for (int lane = 0; lane < BC_TREE_LANES; lane++) out[lane] = bytes[lane];
}

static void replay_row(const bc_lane_step *steps, int32_t count, const uint8_t *bins,
                       int32_t bin_count, uint32_t *leaves) {
  uint8_t flipped[BC_LANE_SOURCES] = {0}, has_missing = false;
  for (int32_t i = 0; i < bin_count; i++) {
    flipped[i] = bins[i] ^ 0x80;
    has_missing |= bins[i] == BC_MISSING_BIN;
  }
#define REPLAY(width)                                                     \
  (has_missing ? replay_lanes(steps, count, flipped, width, true, leaves) \
               : replay_lanes(steps, count, flipped, width, false, leaves))
  bin_count <= 16 ? REPLAY(16) : bin_count <= 32 ? REPLAY(32) : REPLAY(bin_count);
#undef REPLAY
}

static void add_leaf_values(const uint32_t *restrict leaves, int64_t count,
                            const double *restrict values, double *restrict scores) {
  int64_t i = 0;
  for (; i + F64_LANES <= count; i += F64_LANES) {
    f64v steps;
    for (int lane = 0; lane < F64_LANES; lane++) steps[lane] = values[leaves[i + lane]];
    store_f64(scores + i, load_f64(scores + i) + steps);
  }
  for (; i < count; i++) scores[i] += values[leaves[i]];
}
