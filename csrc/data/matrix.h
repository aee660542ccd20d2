/* A binned table, column by column. It is filled once and then only read. */
#ifndef BC_MATRIX_H
#define BC_MATRIX_H

#include "data/column.h"

typedef struct {
  bc_arena arena;
  int64_t row_count;
  int32_t column_count;
  bc_column *columns;
} bc_matrix;

/* Its columns have no room yet. NULL when out of memory. */
bc_matrix *bc_matrix_create(int64_t row_count, int32_t column_count);

/* Makes room for `count` columns from `first` on, with the `bin_count` and `categorical` of
 * `shapes`. `capacities` (may be NULL) has each sparse column's entries, and -1 for a dense one. */
bc_status bc_matrix_reserve(bc_matrix *matrix, int32_t first, const bc_column *shapes,
                            int32_t count, const int64_t *capacities);

void bc_matrix_destroy(bc_matrix *matrix);

#endif
