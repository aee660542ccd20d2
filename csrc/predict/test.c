#include "predict/test.h"

bc_test bc_make_test(const bc_node *node, const uint16_t *levels, const bc_column *column) {
  bc_test test = {.wide = bc_column_is_wide(column),
                  .missing_left = node->missing_left,
                  .last_left = node->last_left,
                  .level_count = column->categorical ? node->level_count : -1,
                  .levels = levels};
  if (column->categorical) {
    memset(test.right_set, 0xff, sizeof test.right_set);
    test.right_set[0] ^= test.missing_left;
    for (int32_t i = 0; i < test.level_count; i++)
      if (test.wide || levels[i] < BC_BYTE_BINS)
        test.right_set[levels[i] % BC_BYTE_BINS / 8] &= (uint8_t)~(1 << levels[i] % 8);
  }
  return test;
}

uint16_t *bc_layer_levels(bc_test *test, uint16_t *room) {
  if (!test->wide || test->level_count < BC_LAYER) return room;
  int32_t heights[BC_LAYER] = {0}, count = 0;
  for (int32_t i = 0; i < test->level_count; i++) {
    const int32_t height = ++heights[test->levels[i] % BC_LAYER];
    count = BC_MAX(count, height * BC_LAYER);
  }
  if (count > BC_LAYERED_ROOM * test->level_count) return room;
  for (int32_t at = 0; at < count; at++) room[at] = test->levels[0];
  for (int32_t i = 0; i < test->level_count; i++) {
    const int place = test->levels[i] % BC_LAYER;
    room[--heights[place] * BC_LAYER + place] = test->levels[i];
  }
  test->levels = room, test->level_count = count, test->layered = true;
  return room + count;
}

bool bc_goes_right(const bc_test *test, uint16_t bin) {
  if (test->level_count < 0)
    return bin == BC_MISSING_BIN ? !test->missing_left : bin > test->last_left;
  const bool is_right = test->right_set[bin % BC_BYTE_BINS / 8] >> bin % 8 & 1;
  if (is_right || !test->wide) return is_right;
  for (int32_t i = 0; i < test->level_count; i++)
    if (bin == test->levels[i]) return false;
  return bin != BC_MISSING_BIN || !test->missing_left;
}
