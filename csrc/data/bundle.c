/* Exclusive feature bundling: first fit, fullest columns first, checked on every row.
 * Where conflicts are allowed, the later column loses its value in that row. */
#include <stdlib.h>

#include "data/plan.h"

/* Only the newest bundles take more members, which bounds the time and the bitmaps. */
enum { OPEN_BUNDLES = 64 };

typedef struct {
  int32_t bundle;
  uint8_t *taken; /* a bit per row */
} open_bundle;

static bool is_taken(const uint8_t *taken, uint32_t row) { return taken[row / 8] >> row % 8 & 1; }

/* Stops counting once past `limit`. */
static int64_t count_conflicts(const uint8_t *taken, const bc_column *entries, int64_t limit) {
  int64_t conflicts = 0;
  for (int32_t entry = 0; entry < entries->stored && conflicts <= limit; entry++)
    conflicts += is_taken(taken, entries->rows[entry]);
  return conflicts;
}

/* The tree must grow on the same values that its histograms show, so the layout keeps them. */
static void drop_conflicts(bc_plan *plan, int32_t column, const uint8_t *taken) {
  bc_column *entries = &plan->profiles[column].entries, kept = *entries;
  bool wide = bc_column_is_wide(entries);
  kept.rows = BC_TAKE(&plan->layout->arena, uint32_t, entries->stored);
  kept.bins = bc_arena_take(&plan->layout->arena, entries->stored, bc_column_width(entries));
  if (plan->layout->arena.failed) return;
  kept.stored = 0;
  for (int32_t entry = 0; entry < entries->stored; entry++) {
    if (is_taken(taken, entries->rows[entry])) continue;
    kept.rows[kept.stored] = entries->rows[entry];
    bc_store_bin(kept.bins, wide, kept.stored++, bc_load_bin(entries->bins, wide, entry));
  }
  plan->layout->columns[column] = *entries = kept;
}

static int32_t start_bundle(bc_plan *plan, int32_t column) {
  const bc_profile *profile = &plan->profiles[column];
  plan->bundles[plan->bundle_count] = (bc_bundle){.first_member = column,
                                                  .last_member = column,
                                                  .radix = 1 + bc_other_bins(profile),
                                                  .off_default = profile->off_default,
                                                  .next_digit = -1};
  return plan->bundle_count++;
}

/* How many conflicts the column may bring to the bundle; negative if it has no room there. */
static int64_t conflict_limit(const bc_plan *plan, int32_t column, const open_bundle *open) {
  const bc_bundle *bundle = &plan->bundles[open->bundle];
  const bc_profile *profile = &plan->profiles[column];
  if (bundle->radix + bc_other_bins(profile) > BC_BYTE_BINS) return -1;
  double allowed = plan->options.conflict_rate * (double)plan->layout->table_rows;
  /* However small its share of the table, a column keeps most of its own values. */
  return BC_MIN((int64_t)allowed - bundle->conflicts, profile->off_default / 4);
}

static void join(bc_plan *plan, int32_t column, const open_bundle *open, int64_t conflicts) {
  bc_bundle *bundle = &plan->bundles[open->bundle];
  bc_profile *profile = &plan->profiles[column];
  if (conflicts) drop_conflicts(plan, column, open->taken);
  profile->off_default -= conflicts;
  plan->profiles[bundle->last_member].next_member = column;
  bundle->last_member = column;
  bundle->radix += bc_other_bins(profile);
  bundle->off_default += profile->off_default;
  bundle->conflicts += conflicts;
}

/* Gives the number of the bundle that it joined, or `opened`. A team tries all in one merge. */
static int32_t join_first_fit(bc_plan *plan, int32_t column, const open_bundle *ring,
                              int32_t opened) {
  bc_team *team = plan->layout->team;
  for (int32_t first = BC_MAX(0, opened - OPEN_BUNDLES), count; first < opened; first += count) {
    int64_t limits[OPEN_BUNDLES], conflicts[OPEN_BUNDLES];
    count = team ? opened - first : 1;
    for (int32_t i = 0; i < count; i++) {
      const open_bundle *open = &ring[(first + i) % OPEN_BUNDLES];
      limits[i] = conflict_limit(plan, column, open);
      conflicts[i] = count_conflicts(open->taken, &plan->profiles[column].entries, limits[i]);
    }
    bc_team_merge(team, conflicts, count, BC_ADD_INTEGERS);
    for (int32_t i = 0; i < count; i++) {
      if (conflicts[i] > limits[i]) continue;
      join(plan, column, &ring[(first + i) % OPEN_BUNDLES], conflicts[i]);
      return first + i;
    }
  }
  return opened;
}

static void release_rows(const bc_plan *plan, const open_bundle *open) {
  for (int32_t c = plan->bundles[open->bundle].first_member; c >= 0;
       c = plan->profiles[c].next_member) {
    const bc_column *entries = &plan->profiles[c].entries;
    for (int32_t entry = 0; entry < entries->stored; entry++)
      open->taken[entries->rows[entry] / 8] = 0;
  }
}

static void fit_columns(bc_plan *plan, const int64_t *order, int32_t count) {
  open_bundle ring[OPEN_BUNDLES] = {{0}};
  int32_t opened = 0;
  for (int32_t i = 0; i < count; i++) {
    const int32_t column = (int32_t)order[i];
    const int32_t candidate = join_first_fit(plan, column, ring, opened);
    open_bundle *open = &ring[candidate % OPEN_BUNDLES];
    if (candidate == opened) {
      if (opened++ >= OPEN_BUNDLES)
        release_rows(plan, open);
      else if (!(open->taken = BC_TAKE(&plan->arena, uint8_t, plan->layout->matrix->row_count / 8)))
        return;
      open->bundle = start_bundle(plan, column);
    }
    const bc_column *entries = &plan->profiles[column].entries;
    for (int32_t entry = 0; entry < entries->stored; entry++)
      open->taken[entries->rows[entry] / 8] |= (uint8_t)(1 << entries->rows[entry] % 8);
  }
}

static bool can_bundle(const bc_plan *plan, const bc_profile *profile) {
  return plan->options.bundle && profile->off_default && profile->entries.rows &&
         !bc_column_is_wide(&profile->entries);
}

/* Even in a full byte, such a column would cost more than it does in a sparse group. */
static bool is_very_rare(const bc_plan *plan, const bc_profile *profile) {
  double share = (double)profile->off_default / (double)plan->layout->table_rows;
  return share * BC_SPARSE_ENTRY_COST * BC_BYTE_BINS < bc_other_bins(profile);
}

static int compare_keys(const void *first, const void *second) {
  int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  return (a > b) - (a < b);
}

static int32_t fullness(const bc_profile *profile) { return (int32_t)profile->off_default; }

void bc_sort_columns(const bc_plan *plan, int32_t (*rank)(const bc_profile *), int64_t *columns,
                     int32_t count) {
  for (int32_t i = 0; i < count; i++)
    columns[i] |= (int64_t)(INT32_MAX - rank(&plan->profiles[columns[i]])) << 32;
  qsort(columns, (size_t)count, sizeof *columns, compare_keys);
  for (int32_t i = 0; i < count; i++) columns[i] &= INT32_MAX;
}

void bc_bundle_columns(bc_plan *plan) {
  const int32_t column_count = plan->layout->matrix->column_count;
  int64_t *order = BC_TAKE(&plan->arena, int64_t, column_count);
  plan->bundles = BC_TAKE(&plan->arena, bc_bundle, column_count);
  if (plan->arena.failed) return;

  int64_t rare_bins = 0;
  for (int32_t c = 0; c < column_count; c++)
    if (can_bundle(plan, &plan->profiles[c]) && is_very_rare(plan, &plan->profiles[c]))
      rare_bins += bc_other_bins(&plan->profiles[c]);
  bool skip_rare = plan->options.skip && (double)rare_bins > BC_SPARSE_ROW_COST * BC_BYTE_BINS;

  int32_t count = 0;
  for (int32_t c = 0; c < column_count; c++) {
    const bc_profile *profile = &plan->profiles[c];
    if (can_bundle(plan, profile) && !(skip_rare && is_very_rare(plan, profile)))
      order[count++] = c;
    else if (profile->off_default)
      start_bundle(plan, c);
  }
  bc_sort_columns(plan, fullness, order, count);
  fit_columns(plan, order, count);
}
