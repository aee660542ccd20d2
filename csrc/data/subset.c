/* A sparse column stays sparse, and takes time by its entries. */
#include "data/subset.h"

typedef struct {
  const bc_matrix *matrix;
  const uint32_t *rows;
  const uint32_t *new_rows; /* by old row: the new one plus one, or 0 */
  bc_matrix *out;
} subset_job;

static void copy_entries(const subset_job *job, const bc_column *column, bc_column *out) {
  const bool wide = bc_column_is_wide(column);
  out->default_bin = column->default_bin;
  for (int32_t entry = 0; entry < column->stored; entry++) {
    uint32_t row = job->new_rows[column->rows[entry]];
    if (!row) continue;
    out->rows[out->stored] = row - 1;
    bc_store_bin(out->bins, wide, out->stored++, bc_load_bin(column->bins, wide, entry));
  }
}

static void copy_columns(void *context, int64_t begin, int64_t end, int worker) {
  const subset_job *job = context;
  const int32_t count = (int32_t)job->out->row_count;
  (void)worker;
  for (int64_t c = begin; c < end; c++) {
    const bc_column *column = &job->matrix->columns[c];
    bc_column *out = &job->out->columns[c];
    if (column->rows)
      copy_entries(job, column, out);
    else if (count)
      memmove(out->bins, bc_column_gather(column, job->rows, count, out->bins),
              (size_t)count * bc_column_width(column));
  }
}

bc_status bc_copy_rows(const bc_matrix *matrix, const uint32_t *rows, bc_matrix *out,
                       bc_pool *pool) {
  bc_arena arena = {0};
  int64_t *capacities = BC_TAKE(&arena, int64_t, matrix->column_count);
  uint32_t *new_rows = BC_TAKE(&arena, uint32_t, matrix->row_count);
  bc_status status = BC_NO_MEMORY;
  if (!arena.failed) {
    for (int32_t c = 0; c < matrix->column_count; c++)
      capacities[c] = matrix->columns[c].rows ? matrix->columns[c].stored : -1;
    for (uint32_t i = 0; i < out->row_count; i++) new_rows[rows[i]] = i + 1;
    status = bc_matrix_reserve(out, 0, matrix->columns, matrix->column_count, capacities);
  }
  if (status == BC_OK)
    bc_pool_run(pool, matrix->column_count, 1, copy_columns,
                &(subset_job){matrix, rows, new_rows, out});
  bc_arena_free(&arena);
  return status;
}
