/* Writes the rows of the layout's byte panels and sparse groups. */
#include "data/plan.h"

enum { ENCODE_ROWS = 1024 };

/* Rows that never straddle a cache line are worth some padding. */
static int32_t panel_stride(int32_t columns) {
  int32_t whole = 1;
  while (whole < columns) whole *= 2;
  return whole * 3 <= columns * 4 ? whole : columns;
}

static void reserve_panels(bc_plan *plan) {
  bc_layout *layout = plan->layout;
  for (int32_t first = 0; first < plan->byte_count; first += BC_PANEL_COLUMNS) {
    int32_t columns = BC_MIN(BC_PANEL_COLUMNS, plan->byte_count - first);
    int32_t stride = panel_stride(columns);
    uint8_t *codes = bc_arena_take(&layout->arena, layout->matrix->row_count, (size_t)stride);
    for (int32_t i = 0; i < columns && codes; i++) {
      bc_group *group = &layout->groups[first + i];
      group->codes = codes + i;
      group->stride = stride;
      group->panel = first / BC_PANEL_COLUMNS;
    }
  }
}

/* A member's other bins take the digit's values from `first_value` on, in order. */
BC_INLINE uint8_t digit_value(const bc_profile *profile, int32_t first_value, int32_t bin) {
  int32_t value = first_value + bin - profile->first_bin - (bin > profile->default_bin);
  return (uint8_t)(bin == profile->default_bin ? 0 : value);
}

static void add_member(bc_profile profile, uint8_t stride, int32_t first_value, int64_t first_row,
                       int32_t count, uint8_t *restrict codes) {
  const bc_column *column = &profile.entries;
  const uint8_t *restrict bins = column->bins;
  if (!column->rows) {
    for (int32_t i = 0; i < count; i++)
      codes[i] += stride * digit_value(&profile, first_value, bins[first_row + i]);
    return;
  }
  for (int32_t entry = bc_column_seek(column, 0, first_row);
       entry < column->stored && column->rows[entry] < first_row + count; entry++)
    codes[column->rows[entry] - first_row] +=
        stride * digit_value(&profile, first_value, bins[entry]);
}

static const uint8_t *group_codes(const bc_plan *plan, int32_t byte, int64_t first_row,
                                  int32_t count, uint8_t *scratch) {
  const bc_group *group = &plan->layout->groups[byte];
  int32_t b = plan->byte_heads[byte];
  if (!group->digit_count)
    return bc_column_read(&plan->layout->columns[plan->bundles[b].first_member], first_row, count,
                          scratch);
  memset(scratch, 0, (size_t)count);
  for (const bc_digit *digit = group->digits; b >= 0; b = plan->bundles[b].next_digit, digit++) {
    int32_t first_value = 1;
    for (int32_t c = plan->bundles[b].first_member; c >= 0; c = plan->profiles[c].next_member) {
      add_member(plan->profiles[c], (uint8_t)digit->stride, first_value, first_row, count, scratch);
      first_value += bc_other_bins(&plan->profiles[c]);
    }
  }
  return scratch;
}

static void encode_bytes(void *context, int64_t begin, int64_t end, int worker) {
  const bc_plan *plan = context;
  const int32_t count = (int32_t)(end - begin);
  uint8_t scratch[ENCODE_ROWS];
  (void)worker;
  for (int32_t byte = 0; byte < plan->byte_count; byte++) {
    const uint8_t *restrict codes = group_codes(plan, byte, begin, count, scratch);
    const int64_t stride = plan->layout->groups[byte].stride;
    uint8_t *restrict out = plan->layout->groups[byte].codes + begin * stride;
#pragma GCC unroll 8
    for (int32_t i = 0; i < count; i++) out[i * stride] = codes[i];
  }
}

static const bc_column *entries_of(const bc_plan *plan, int32_t feature) {
  return &plan->profiles[plan->layout->features[feature].column].entries;
}

/* A counting sort by row. Counts go two ahead, so that filling leaves each row's start behind. */
static void transpose_entries(const bc_plan *plan, const bc_group *group) {
  uint32_t *starts = group->starts;
  for (int32_t f = group->first_feature; f < group->end_feature; f++) {
    const bc_column *entries = entries_of(plan, f);
    for (int32_t entry = 0; entry < entries->stored; entry++) starts[entries->rows[entry] + 2]++;
  }
  for (int64_t row = 2; row <= plan->layout->matrix->row_count; row++)
    starts[row] += starts[row - 1];
  for (int32_t f = group->first_feature; f < group->end_feature; f++) {
    const bc_column entries = *entries_of(plan, f);
    const uint32_t offset = (uint32_t)plan->layout->features[f].offset;
    for (int32_t entry = 0; entry < entries.stored; entry++)
      group->places[starts[entries.rows[entry] + 1]++] =
          offset + bc_load_bin(entries.bins, bc_column_is_wide(&entries), entry);
  }
}

static void encode_sparse(void *context, int64_t begin, int64_t end, int worker) {
  const bc_plan *plan = context;
  (void)worker;
  for (const bc_group *group = plan->layout->groups + begin; begin < end; begin++, group++)
    if (group->kind == BC_GROUP_SPARSE) transpose_entries(plan, group);
}

static void reserve_sparse(bc_plan *plan) {
  bc_layout *layout = plan->layout;
  for (bc_group *group = layout->groups; group < layout->groups + layout->group_count; group++) {
    if (group->kind != BC_GROUP_SPARSE) continue;
    int64_t entries = 0;
    for (int32_t f = group->first_feature; f < group->end_feature; f++)
      entries += entries_of(plan, f)->stored;
    group->starts = BC_TAKE(&layout->arena, uint32_t, layout->matrix->row_count + 2);
    group->places = BC_TAKE(&layout->arena, uint32_t, entries);
  }
}

void bc_encode_groups(bc_plan *plan) {
  reserve_panels(plan);
  reserve_sparse(plan);
  if (plan->layout->arena.failed) return;
  bc_pool_run(plan->pool, plan->layout->matrix->row_count, ENCODE_ROWS, encode_bytes, plan);
  bc_pool_run(plan->pool, plan->layout->group_count, 1, encode_sparse, plan);
}
