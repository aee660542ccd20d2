/* Turns input values into the bins of a matrix. Read-only once made, so threads can share it. */
#ifndef BC_BINNER_H
#define BC_BINNER_H

#include "data/matrix.h"
#include "data/values.h"

typedef struct {
  const uint64_t *heap;
  int depth;
} bc_search;

/* What the kernel `search_bins` gives, for one value. */
BC_INLINE uint16_t bc_search_bin(const bc_search *search, double value) {
  const uint64_t key = value == value ? bc_sort_key(value) : 0;
  size_t node = 1;
  for (int level = 0; level < search->depth; level++) node += node + (search->heap[node] < key);
  return (uint16_t)(node - ((size_t)1 << search->depth));
}

typedef struct {
  bc_arena arena;
  int32_t column_count;
  bc_column *shapes; /* columns without rows */
  bc_search *searches;
} bc_binner;

/* `edges` holds the numeric columns' edges in turn, `bin_counts[c] - 2` of each.
 * NULL when out of memory. */
bc_binner *bc_binner_create(int32_t column_count, const int32_t *bin_counts,
                            const uint8_t *categorical, const double *edges);
void bc_binner_destroy(bc_binner *binner);

/* The bins of at most BC_BLOCK_ROWS values of one column, from `first` on. */
void bc_bin_block(const bc_binner *binner, int32_t column, const bc_values *values, int64_t first,
                  int32_t count, uint16_t *bins);

/* Writes bins to a dense column, from `row` on. */
void bc_store_bins(const uint16_t *bins, int32_t count, bc_column *column, int64_t row);

/* Gives the matrix the binner's columns, dense, from column `first` on. */
bc_status bc_bin_columns(const bc_binner *binner, const bc_values *columns, bc_matrix *matrix,
                         int32_t first, bc_pool *pool);

#endif
