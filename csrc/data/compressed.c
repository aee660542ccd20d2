/* A column stays sparse only where that takes less room than a bin for every row. */
#include "data/compressed.h"

#include "kernels/kernels.h"

enum { ROWS_PER_SPARSE_ENTRY = 8, COLUMNS_PER_TASK = 16 };

typedef struct {
  const bc_binner *binner;
  const bc_compressed *input;
  bc_column *out;
  int64_t row_count;
} compressed_job;

static void bin_column(const compressed_job *job, int32_t c) {
  const bc_compressed *input = job->input;
  const bc_search *search = &job->binner->searches[c];
  bc_column *column = &job->out[c];
  const bool wide = bc_column_is_wide(column);
  bc_kernels->search_bins(&(double){0}, 1, search->heap, search->depth, &column->default_bin);
  if (!column->rows)
    for (int64_t row = 0; row < job->row_count; row++)
      bc_store_bin(column->bins, wide, row, column->default_bin);

  uint16_t bins[BC_BLOCK_ROWS];
  for (int64_t first = input->starts[c]; first < input->starts[c + 1]; first += BC_BLOCK_ROWS) {
    int32_t count = (int32_t)BC_MIN(BC_BLOCK_ROWS, input->starts[c + 1] - first);
    bc_bin_block(job->binner, c, &input->values, first, count, bins);
    for (int32_t i = 0; i < count; i++) {
      if (bins[i] == column->default_bin) continue;
      int32_t row = input->rows[first + i];
      if (column->rows) column->rows[column->stored] = (uint32_t)row;
      bc_store_bin(column->bins, wide, column->rows ? column->stored++ : row, bins[i]);
    }
  }
}

static void bin_columns(void *context, int64_t begin, int64_t end, int worker) {
  (void)worker;
  for (int64_t c = begin; c < end; c++) bin_column(context, (int32_t)c);
}

bc_status bc_bin_compressed(const bc_binner *binner, const bc_compressed *input, bc_matrix *matrix,
                            int32_t first, bc_pool *pool) {
  bc_arena arena = {0};
  int64_t *capacities = BC_TAKE(&arena, int64_t, binner->column_count);
  if (!capacities) return BC_NO_MEMORY;
  for (int32_t c = 0; c < binner->column_count; c++) {
    int64_t entries = input->starts[c + 1] - input->starts[c];
    capacities[c] =
        input->table_entries[c] * ROWS_PER_SPARSE_ENTRY <= input->table_rows ? entries : -1;
  }
  bc_status status =
      bc_matrix_reserve(matrix, first, binner->shapes, binner->column_count, capacities);
  bc_arena_free(&arena);
  compressed_job job = {binner, input, matrix->columns + first, matrix->row_count};
  if (status == BC_OK) bc_pool_run(pool, binner->column_count, COLUMNS_PER_TASK, bin_columns, &job);
  return status;
}
