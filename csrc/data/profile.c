/* Counts every row of every column, and lists the entries of columns that are mostly default. */
#include "data/plan.h"

/* A column with a larger share of rows off its default is neither bundled nor skipped. */
static const double SPARSE_SHARE = 0.25;

/* Neighbouring rows often share a bin, so they count in separate copies. */
enum { COPIES = 4, COLUMNS_PER_TASK = 1 };

typedef struct {
  bc_plan *plan;
  uint32_t *counts; /* per worker */
  int64_t counts_stride;
} profile_job;

BC_INLINE void count_bins(const void *bins, bool wide, int64_t count, uint32_t *counts) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) counts[bc_load_bin(bins, wide, i) * COPIES + i % COPIES]++;
}

static bc_profile profile_column(const bc_column *column, int64_t row_count, uint32_t *counts) {
  int64_t stored = column->rows ? column->stored : row_count, most = 0;
  memset(counts, 0, (size_t)column->bin_count * COPIES * sizeof *counts);
  counts[column->default_bin * COPIES] = (uint32_t)(row_count - stored);
  if (bc_column_is_wide(column))
    count_bins(column->bins, true, stored, counts);
  else
    count_bins(column->bins, false, stored, counts);

  bc_profile profile = {.next_member = -1};
  for (int32_t bin = 0; bin < column->bin_count; bin++) {
    int64_t rows = 0;
    for (int copy = 0; copy < COPIES; copy++) rows += counts[bin * COPIES + copy];
    if (!rows) continue;
    if (!most) profile.first_bin = bin;
    profile.last_bin = bin;
    if (rows > most) most = rows, profile.default_bin = bin;
  }
  profile.off_default = row_count - most;
  if (column->rows && profile.off_default && profile.default_bin != column->default_bin) {
    /* Among a few of a table's rows, the stored ones can be the most. */
    profile.default_bin = column->default_bin;
    profile.off_default = stored;
    profile.first_bin = BC_MIN(profile.first_bin, profile.default_bin);
    profile.last_bin = BC_MAX(profile.last_bin, profile.default_bin);
  }
  return profile;
}

static void profile_columns(void *context, int64_t begin, int64_t end, int worker) {
  const profile_job *job = context;
  const bc_matrix *matrix = job->plan->layout->matrix;
  for (int64_t c = begin; c < end; c++)
    job->plan->profiles[c] = profile_column(&matrix->columns[c], matrix->row_count,
                                            job->counts + worker * job->counts_stride);
}

static bool needs_entries(const bc_plan *plan, int32_t c) {
  const bc_matrix *matrix = plan->layout->matrix;
  int64_t off_default = plan->profiles[c].off_default;
  return (plan->options.bundle || plan->options.skip) && !matrix->columns[c].rows && off_default &&
         (double)off_default <= SPARSE_SHARE * (double)matrix->row_count;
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
      copy_entries(column, true, profile->off_default, &profile->entries);
    else
      copy_entries(column, false, profile->off_default, &profile->entries);
  }
}

static void reserve_entries(bc_plan *plan) {
  const bc_matrix *matrix = plan->layout->matrix;
  int64_t total = 0;
  for (int32_t c = 0; c < matrix->column_count; c++)
    if (needs_entries(plan, c)) total += plan->profiles[c].off_default;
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
    rows += profile->off_default;
    bins += profile->off_default;
  }
}

void bc_profile_columns(bc_plan *plan) {
  const bc_matrix *matrix = plan->layout->matrix;
  int32_t most_bins = 0;
  for (int32_t c = 0; c < matrix->column_count; c++)
    most_bins = BC_MAX(most_bins, matrix->columns[c].bin_count);
  profile_job job = {.plan = plan, .counts_stride = bc_round_up(most_bins * COPIES, BC_CACHE_LINE)};
  job.counts = BC_TAKE(&plan->arena, uint32_t, job.counts_stride *bc_pool_size(plan->pool));
  plan->profiles = BC_TAKE(&plan->arena, bc_profile, matrix->column_count);
  if (plan->arena.failed) return;
  bc_pool_run(plan->pool, matrix->column_count, COLUMNS_PER_TASK, profile_columns, &job);
  reserve_entries(plan);
  if (plan->arena.failed) return;
  bc_pool_run(plan->pool, matrix->column_count, COLUMNS_PER_TASK, list_entries, plan);
}
