/* Columns that are reserved together share one block. */
#include "data/matrix.h"

/* An odd number of cache lines, so that one row's bins fall in different cache sets. */
static int64_t dense_bytes(const bc_column *column, int64_t row_count) {
  int64_t bytes = row_count * (int64_t)bc_column_width(column);
  return (bc_divide_up(bytes, BC_CACHE_LINE) | 1) * BC_CACHE_LINE;
}

static int64_t column_bytes(const bc_column *column, int64_t row_count, int64_t capacity) {
  if (capacity < 0) return dense_bytes(column, row_count);
  return bc_round_up(capacity * (int64_t)bc_column_width(column), 4);
}

bc_matrix *bc_matrix_create(int64_t row_count, int32_t column_count) {
  bc_arena arena = {0};
  bc_matrix *matrix = BC_TAKE(&arena, bc_matrix, 1);
  bc_column *columns = BC_TAKE(&arena, bc_column, column_count);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  *matrix = (bc_matrix){arena, row_count, column_count, columns};
  return matrix;
}

bc_status bc_matrix_reserve(bc_matrix *matrix, int32_t first, const bc_column *shapes,
                            int32_t count, const int64_t *capacities) {
  int64_t bytes = 0, entries = 0;
  for (int32_t c = 0; c < count; c++) {
    int64_t capacity = capacities ? capacities[c] : -1;
    bytes += column_bytes(&shapes[c], matrix->row_count, capacity);
    entries += BC_MAX(capacity, 0);
  }
  char *bins = BC_TAKE(&matrix->arena, char, bytes);
  uint32_t *rows = BC_TAKE(&matrix->arena, uint32_t, entries);
  if (matrix->arena.failed) return BC_NO_MEMORY;
  for (int32_t c = 0; c < count; c++) {
    int64_t capacity = capacities ? capacities[c] : -1;
    matrix->columns[first + c] = (bc_column){.bin_count = shapes[c].bin_count,
                                             .categorical = shapes[c].categorical,
                                             .bins = bins,
                                             .rows = capacity < 0 ? NULL : rows};
    bins += column_bytes(&shapes[c], matrix->row_count, capacity);
    rows += BC_MAX(capacity, 0);
  }
  return BC_OK;
}

void bc_matrix_destroy(bc_matrix *matrix) {
  if (matrix) bc_arena_free(&matrix->arena);
}
