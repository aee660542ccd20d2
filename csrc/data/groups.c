/* Turns the plan into the layout's groups and features, and gives every bin its place. */
#include "data/plan.h"

/* A sparse group this large fills the L2 cache with its slots, so the next one starts. */
enum { SPARSE_GROUP_PLACES = 1 << 15 };

static bc_group *start_group(bc_layout *layout, bc_group_kind kind, double stores_per_row) {
  bc_group *group = &layout->groups[layout->group_count++];
  *group = (bc_group){
      .kind = kind, .first_feature = layout->feature_count, .stores_per_row = stores_per_row};
  return group;
}

static const bc_feature *add_feature(bc_plan *plan, bc_group *group, int32_t c, bool implied) {
  enum { VECTOR_BINS = 8 };
  bc_layout *layout = plan->layout;
  const bc_column *column = &layout->columns[c];
  const bc_profile *profile = &plan->profiles[c];
  const bool has_missing = profile->first_bin == BC_MISSING_BIN;
  const bool brief =
      implied && !column->categorical && !has_missing && column->bin_count <= BC_BRIEF_BINS;
  const bool aligned = !brief && column->bin_count > 2 * VECTOR_BINS;
  bc_feature *feature = &layout->features[layout->feature_count];
  *feature =
      (bc_feature){.column = c,
                   .offset = (int32_t)bc_round_up(layout->place_count, aligned ? VECTOR_BINS : 1),
                   .bin_count = column->bin_count,
                   .implied_bin = implied ? profile->default_bin : -1,
                   .off_default = (int32_t)profile->off_default,
                   .categorical = column->categorical,
                   .has_missing = has_missing,
                   .brief = brief};
  layout->place_count = feature->offset + feature->bin_count;
  layout->column_features[c] = layout->feature_count;
  group->end_feature = ++layout->feature_count;
  return feature;
}

static void add_digit(bc_plan *plan, bc_group *group, const bc_bundle *bundle, int32_t *places) {
  group->digits[group->digit_count++] = (bc_digit){group->code_count, bundle->radix, places++};
  group->code_count *= bundle->radix;
  for (int32_t c = bundle->first_member; c >= 0; c = plan->profiles[c].next_member) {
    const bc_profile *profile = &plan->profiles[c];
    const bc_feature *feature = add_feature(plan, group, c, true);
    for (int32_t bin = profile->first_bin; bin <= profile->last_bin; bin++)
      if (bin != profile->default_bin) *places++ = feature->offset + bin;
  }
}

static void add_byte_groups(bc_plan *plan, bc_digit *digits, int32_t *places) {
  for (int32_t byte = 0; byte < plan->byte_count; byte++) {
    const bc_bundle *head = &plan->bundles[plan->byte_heads[byte]];
    bc_group *group = start_group(plan->layout, BC_GROUP_BYTE, 1);
    if (head->next_digit < 0 && head->first_member == head->last_member) {
      group->code_count = add_feature(plan, group, head->first_member, false)->bin_count;
      continue;
    }
    group->digits = digits;
    group->code_count = 1;
    for (int32_t b = plan->byte_heads[byte]; b >= 0; b = plan->bundles[b].next_digit) {
      add_digit(plan, group, &plan->bundles[b], places);
      places += plan->bundles[b].radix;
    }
    digits += group->digit_count;
  }
}

static void add_wide_groups(bc_plan *plan) {
  const double stores_per_row = 3; /* each has its own pass over the rows */
  for (int32_t b = 0; b < plan->bundle_count; b++) {
    int32_t c = plan->bundles[b].first_member;
    if (!plan->bundles[b].sparse && bc_column_is_wide(&plan->layout->columns[c]))
      add_feature(plan, start_group(plan->layout, BC_GROUP_WIDE, stores_per_row), c, false);
  }
}

/* Fullest first, so that the features that a leaf can still split on lie together. Those about as
 * full go by their bins, which makes the loops over a feature's bins predictable. */
static int32_t sparse_rank(const bc_profile *profile) {
  const int32_t fullness = (int32_t)(bc_float_bits((float)profile->off_default) >> 22);
  return fullness * BC_MAX_BINS + profile->last_bin; /* two steps of fullness to an octave */
}

static void add_sparse_groups(bc_plan *plan, int64_t *order) {
  bc_layout *layout = plan->layout;
  const int64_t row_count = layout->table_rows;
  int32_t count = 0;
  for (const bc_bundle *bundle = plan->bundles; bundle < plan->bundles + plan->bundle_count;
       bundle++)
    for (int32_t c = bundle->first_member; bundle->sparse && c >= 0;
         c = plan->profiles[c].next_member)
      order[count++] = c;
  bc_sort_columns(plan, sparse_rank, order, count);
  bc_group *group = NULL;
  int64_t entries = 0;
  for (int32_t i = 0; i < count; i++) {
    /* Each group lists every row's start, so it must hold enough entries to pay for that. */
    bool full =
        group && entries >= 4 * row_count &&
        layout->place_count - layout->features[group->first_feature].offset >= SPARSE_GROUP_PLACES;
    if (!group || full || entries > INT32_MAX) {
      group = start_group(layout, BC_GROUP_SPARSE, BC_SPARSE_ROW_COST);
      entries = 0;
    }
    add_feature(plan, group, (int32_t)order[i], true);
    const int64_t stored = plan->profiles[order[i]].off_default;
    entries += stored;
    group->fullest = BC_MAX(group->fullest, plan->profiles[order[i]].own_fullest);
    group->stores_per_row += BC_SPARSE_ENTRY_COST * (double)stored / (double)row_count;
  }
}

void bc_form_groups(bc_plan *plan) {
  bc_layout *layout = plan->layout;
  const int32_t column_count = layout->matrix->column_count;
  int64_t most_places = 0, digit_values = 0;
  for (int32_t c = 0; c < column_count; c++) most_places += layout->columns[c].bin_count + 8;
  for (int32_t b = 0; b < plan->bundle_count; b++)
    if (!plan->bundles[b].sparse) digit_values += plan->bundles[b].radix;
  if (most_places > INT32_MAX) layout->arena.failed = true;

  layout->features = BC_TAKE(&layout->arena, bc_feature, column_count);
  layout->groups = BC_TAKE(&layout->arena, bc_group, column_count);
  layout->column_features = BC_TAKE(&layout->arena, int32_t, column_count);
  bc_digit *digits = BC_TAKE(&layout->arena, bc_digit, plan->bundle_count);
  int32_t *places = BC_TAKE(&layout->arena, int32_t, digit_values);
  int64_t *order = BC_TAKE(&plan->arena, int64_t, column_count);
  if (layout->arena.failed || !order) return;
  memset(layout->column_features, -1, (size_t)column_count * sizeof(int32_t));
  add_byte_groups(plan, digits, places);
  add_wide_groups(plan);
  add_sparse_groups(plan, order);
  layout->place_count = (int32_t)bc_round_up(layout->place_count, 8);
}
