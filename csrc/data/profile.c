/* Counts every row of every column, and lists the entries of columns that are mostly default. */
#include "data/plan.h"

/* A column with a larger share of rows off its default is neither bundled nor skipped. */
static const double SPARSE_SHARE = 0.25;

/* Neighbouring rows often share a bin, so they count in separate copies. */
enum { COPIES = 4, COLUMNS_PER_TASK = 1 };

typedef struct {
  const bc_matrix *matrix;
  uint32_t *copies; /* per worker */
  int64_t copies_stride;
  int64_t *starts, *counts; /* each column's rows by bin */
} count_job;

BC_INLINE void count_bins(const void *bins, bool wide, int64_t count, uint32_t *counts) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) counts[bc_load_bin(bins, wide, i) * COPIES + i % COPIES]++;
}

static void count_columns(void *context, int64_t begin, int64_t end, int worker) {
  const count_job *job = context;
  uint32_t *copies = job->copies + worker * job->copies_stride;
  for (int64_t c = begin; c < end; c++) {
    const bc_column *column = &job->matrix->columns[c];
    const int64_t stored = column->rows ? column->stored : job->matrix->row_count;
    memset(copies, 0, (size_t)column->bin_count * COPIES * sizeof *copies);
    copies[column->default_bin * COPIES] = (uint32_t)(job->matrix->row_count - stored);
    if (bc_column_is_wide(column))
      count_bins(column->bins, true, stored, copies);
    else
      count_bins(column->bins, false, stored, copies);
    for (int32_t i = 0; i < column->bin_count * COPIES; i++)
      job->counts[job->starts[c] + i / COPIES] += copies[i];
  }
}

static bc_profile profile_column(const bc_layout *layout, const bc_column *column,
                                 const int64_t *counts, const int64_t *own_counts) {
  bc_profile profile = {.next_member = -1};
  int64_t most = 0;
  for (int32_t bin = 0; bin < column->bin_count; bin++) {
    if (!counts[bin]) continue;
    if (!most) profile.first_bin = bin;
    profile.last_bin = bin;
    if (counts[bin] > most) most = counts[bin], profile.default_bin = bin;
  }
  if (column->rows && most < layout->table_rows) {
    /* Among a few of a table's rows, the stored ones can be the most. */
    profile.default_bin = column->default_bin;
    profile.first_bin = BC_MIN(profile.first_bin, profile.default_bin);
    profile.last_bin = BC_MAX(profile.last_bin, profile.default_bin);
  }
  profile.off_default = layout->table_rows - counts[profile.default_bin];
  profile.own_off_default = layout->matrix->row_count - own_counts[profile.default_bin];
  for (int32_t bin = 0; bin < column->bin_count; bin++)
    if (bin != profile.default_bin)
      profile.own_fullest = BC_MAX(profile.own_fullest, own_counts[bin]);
  return profile;
}

static bool needs_entries(const bc_plan *plan, int32_t c) {
  const bc_matrix *matrix = plan->layout->matrix;
  int64_t off_default = plan->profiles[c].off_default;
  return (plan->options.bundle || plan->options.skip) && !matrix->columns[c].rows && off_default &&
         (double)off_default <= SPARSE_SHARE * (double)plan->layout->table_rows;
}

BC_INLINE void copy_entries(const bc_column *column, bool wide, int64_t total, bc_column *entries) {
  enum { WORD = 8 };
  const int per_word = wide ? WORD / 2 : WORD;
  const uint16_t default_bin = entries->default_bin;
  const uint64_t all_default =
      default_bin * (wide ? UINT64_C(0x0001000100010001) : UINT64_C(0x0101010101010101));
  const void *restrict bins = column->bins;
  uint32_t *restrict rows = entries->rows;
  int32_t stored = 0;
  for (int64_t first = 0; stored < total; first += per_word) {
    uint64_t word;
    memcpy(&word, (const char *)bins + first / per_word * WORD, WORD);
    if (word == all_default) continue;
    for (int64_t row = first; row < first + per_word && stored < total; row++) {
      rows[stored] = (uint32_t)row;
      stored += bc_load_bin(bins, wide, row) != default_bin;
    }
  }
  for (int32_t entry = 0; entry < stored; entry++)
    bc_store_bin(entries->bins, wide, entry, bc_load_bin(bins, wide, rows[entry]));
  entries->stored = stored;
}

static void list_entries(void *context, int64_t begin, int64_t end, int worker) {
  const bc_plan *plan = context;
  (void)worker;
  for (int32_t c = (int32_t)begin; c < end; c++) {
    if (!needs_entries(plan, c)) continue;
    const bc_column *column = &plan->layout->matrix->columns[c];
    bc_profile *profile = &plan->profiles[c];
    if (bc_column_is_wide(column))
      copy_entries(column, true, profile->own_off_default, &profile->entries);
    else
      copy_entries(column, false, profile->own_off_default, &profile->entries);
  }
}

static void reserve_entries(bc_plan *plan) {
  const bc_matrix *matrix = plan->layout->matrix;
  int64_t total = 0;
  for (int32_t c = 0; c < matrix->column_count; c++)
    if (needs_entries(plan, c)) total += plan->profiles[c].own_off_default;
  uint32_t *rows = BC_TAKE(&plan->arena, uint32_t, total);
  uint16_t *bins = BC_TAKE(&plan->arena, uint16_t, total);
  if (plan->arena.failed) return;
  for (int32_t c = 0; c < matrix->column_count; c++) {
    bc_profile *profile = &plan->profiles[c];
    profile->entries = matrix->columns[c];
    if (!needs_entries(plan, c)) continue;
    profile->entries.rows = rows;
    profile->entries.bins = bins;
    profile->entries.default_bin = (uint16_t)profile->default_bin;
    rows += profile->own_off_default;
    bins += profile->own_off_default;
  }
}

void bc_profile_columns(bc_plan *plan) {
  const bc_layout *layout = plan->layout;
  const bc_matrix *matrix = layout->matrix;
  count_job job = {matrix, .starts = BC_TAKE(&plan->arena, int64_t, matrix->column_count)};
  int64_t most_bins = 0, all_bins = 0;
  for (int32_t c = 0; c < matrix->column_count && job.starts; c++) {
    most_bins = BC_MAX(most_bins, matrix->columns[c].bin_count);
    job.starts[c] = all_bins;
    all_bins += matrix->columns[c].bin_count;
  }
  job.copies_stride = bc_round_up(most_bins * COPIES, BC_CACHE_LINE);
  job.copies = BC_TAKE(&plan->arena, uint32_t, job.copies_stride * bc_pool_size(plan->pool));
  job.counts = BC_TAKE(&plan->arena, int64_t, all_bins);
  int64_t *table_counts = layout->team ? BC_TAKE(&plan->arena, int64_t, all_bins) : job.counts;
  plan->profiles = BC_TAKE(&plan->arena, bc_profile, matrix->column_count);
  if (plan->arena.failed) return;
  bc_pool_run(plan->pool, matrix->column_count, COLUMNS_PER_TASK, count_columns, &job);
  if (layout->team) memcpy(table_counts, job.counts, (size_t)all_bins * sizeof *table_counts);
  if (bc_team_merge(layout->team, table_counts, all_bins, BC_ADD_INTEGERS)) return;
  for (int32_t c = 0; c < matrix->column_count; c++)
    plan->profiles[c] = profile_column(layout, &matrix->columns[c], table_counts + job.starts[c],
                                       job.counts + job.starts[c]);
  reserve_entries(plan);
  if (plan->arena.failed) return;
  bc_pool_run(plan->pool, matrix->column_count, COLUMNS_PER_TASK, list_entries, plan);
}
