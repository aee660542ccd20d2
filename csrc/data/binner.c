/* A value's bin is the number of keys below its own. Key 0 leads, so only NaN stays in bin 0. */
#include "data/binner.h"

#include "kernels/kernels.h"

static int search_depth(int32_t bin_count) { return bc_bit_length(bin_count - 1); }

static void fill_heap(const double *edges, int32_t edge_count, int depth, uint64_t *heap) {
  for (int level = 0; level < depth; level++)
    for (int32_t place = 0; place < 1 << level; place++) {
      int32_t edge = ((2 * place + 1) << (depth - 1 - level)) - 2;
      heap[(1 << level) + place] = edge < 0            ? 0
                                   : edge < edge_count ? bc_sort_key(edges[edge])
                                                       : UINT64_MAX;
    }
}

bc_binner *bc_binner_create(int32_t column_count, const int32_t *bin_counts,
                            const uint8_t *categorical, const double *edges) {
  int64_t keys = 0;
  for (int32_t c = 0; c < column_count; c++)
    if (!categorical[c]) keys += 1 << search_depth(bin_counts[c]);
  bc_arena arena = {0};
  bc_binner *binner = BC_TAKE(&arena, bc_binner, 1);
  bc_column *shapes = BC_TAKE(&arena, bc_column, column_count);
  bc_search *searches = BC_TAKE(&arena, bc_search, column_count);
  uint64_t *heap = BC_TAKE(&arena, uint64_t, keys);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  for (int32_t c = 0; c < column_count; c++) {
    shapes[c] = (bc_column){.bin_count = bin_counts[c], .categorical = categorical[c]};
    if (categorical[c]) continue;
    searches[c] = (bc_search){heap, search_depth(bin_counts[c])};
    fill_heap(edges, bin_counts[c] - 2, searches[c].depth, heap);
    edges += bin_counts[c] - 2;
    heap += 1 << searches[c].depth;
  }
  *binner = (bc_binner){arena, column_count, shapes, searches};
  return binner;
}

void bc_binner_destroy(bc_binner *binner) {
  if (binner) bc_arena_free(&binner->arena);
}

void bc_bin_block(const bc_binner *binner, int32_t column, const bc_values *values, int64_t first,
                  int32_t count, uint16_t *bins) {
  double numbers[BC_BLOCK_ROWS];
  bc_values_read(values, first, NULL, count, numbers);
  if (!binner->shapes[column].categorical) {
    const bc_search *search = &binner->searches[column];
    bc_kernels->search_bins(numbers, count, search->heap, search->depth, bins);
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    bool known = numbers[i] >= 0 && numbers[i] < (double)values->code_count;
    bins[i] = known ? values->code_bins[(int64_t)numbers[i]] : BC_MISSING_BIN;
  }
}

typedef struct {
  const bc_binner *binner;
  const bc_values *columns;
  bc_column *out;
} bin_job;

void bc_store_bins(const uint16_t *restrict bins, int32_t count, bc_column *column, int64_t row) {
  if (bc_column_is_wide(column)) {
    memcpy((uint16_t *)column->bins + row, bins, (size_t)count * sizeof *bins);
    return;
  }
  uint8_t *restrict out = (uint8_t *)column->bins + row;
  for (int32_t i = 0; i < count; i++) out[i] = (uint8_t)bins[i];
}

/* Tiles keep both a row-major input's lines and the columns' edges in cache. */
enum { TILE_COLUMNS = 16, TILE_ROWS = 4 * BC_BLOCK_ROWS };

static void bin_stretch(void *context, int64_t begin, int64_t end, int worker) {
  const bin_job *job = context;
  const int32_t column_count = job->binner->column_count;
  uint16_t bins[BC_BLOCK_ROWS];
  (void)worker;
  for (int32_t tile = 0; tile < column_count; tile += TILE_COLUMNS)
    for (int64_t row = begin; row < end; row += BC_BLOCK_ROWS)
      for (int32_t c = tile; c < BC_MIN(column_count, tile + TILE_COLUMNS); c++) {
        int32_t count = (int32_t)BC_MIN(BC_BLOCK_ROWS, end - row);
        bc_bin_block(job->binner, c, &job->columns[c], row, count, bins);
        bc_store_bins(bins, count, &job->out[c], row);
      }
}

bc_status bc_bin_columns(const bc_binner *binner, const bc_values *columns, bc_matrix *matrix,
                         int32_t first, bc_pool *pool) {
  if (bc_matrix_reserve(matrix, first, binner->shapes, binner->column_count, NULL))
    return BC_NO_MEMORY;
  bin_job job = {binner, columns, matrix->columns + first};
  bc_pool_run(pool, matrix->row_count, TILE_ROWS, bin_stretch, &job);
  return BC_OK;
}
