/* A few rows are binned and routed one by one. More go through a matrix, as any table's do. */
#include "predict/array.h"

#include <math.h>

#include "kernels/kernels.h"
#include "predict/batch.h"

typedef struct {
  const bc_array_scorer *scorer;
  bc_values values;
  int64_t column_stride;
  bc_matrix *matrix;
} array_job;

BC_INLINE bool alters(const bc_array_column *column) {
  return column->truncates || column->missing_within >= 0;
}

BC_INLINE double altered(const bc_array_column *column, double value) {
  return column->truncates ? trunc(value) : fabs(value) <= column->missing_within ? NAN : value;
}

/* Among a category's edges, a level is the top of its bin. Other values are missing. */
BC_INLINE uint16_t level_bin(const bc_array_column *column, double value, uint16_t bin) {
  return bin && bin <= column->level_count && column->levels[bin - 1] == value
             ? column->level_bins[bin - 1]
             : BC_MISSING_BIN;
}

static void bin_row(const array_job *job, int64_t row, uint16_t *bins) {
  const bc_array_scorer *scorer = job->scorer;
  const char *start = job->values.data + row * job->values.stride;
  for (int32_t source = 0; source < scorer->router->source_count; source++) {
    const int32_t c = scorer->router->source_columns[source];
    const bc_array_column *column = &scorer->columns[c];
    const char *cell = start + column->position * job->column_stride;
    double value;
    float single;
    if (job->values.type == BC_F64)
      memcpy(&value, cell, sizeof value);
    else if (job->values.type == BC_F32)
      memcpy(&single, cell, sizeof single), value = single;
    else
      bc_values_read(&(bc_values){cell, .type = job->values.type}, 0, NULL, 1, &value);
    if (alters(column)) value = altered(column, value);
    const uint16_t bin = bc_search_bin(&scorer->binner->searches[c], value);
    bins[source] = column->levels ? level_bin(column, value, bin) : bin;
  }
}

static bc_status score_by_row(const array_job *job, int64_t row_count, double *scores) {
  enum { ON_THE_STACK = 1024 };
  const bc_array_scorer *scorer = job->scorer;
  bc_arena arena = {0};
  uint16_t few[ON_THE_STACK], *bins = few;
  few[0] = 0; /* a walk's leaves read source 0, even where there is none */
  if (scorer->router->source_count > ON_THE_STACK &&
      !(bins = BC_TAKE(&arena, uint16_t, scorer->router->source_count)))
    return BC_NO_MEMORY;
  for (int64_t row = 0; row < row_count; row++) {
    bin_row(job, row, bins);
    bc_add_row_scores(scorer->rows, bins, scorer->outputs, scores + row, row_count);
  }
  bc_arena_free(&arena);
  return BC_OK;
}

static void bin_block(void *context, int64_t begin, int64_t end, int worker) {
  const array_job *job = context;
  const int32_t count = (int32_t)(end - begin);
  double numbers[BC_BLOCK_ROWS];
  uint16_t bins[BC_BLOCK_ROWS];
  (void)worker;
  for (int32_t c = 0; c < job->matrix->column_count; c++) {
    const bc_array_column *column = &job->scorer->columns[c];
    const bc_search *search = &job->scorer->binner->searches[c];
    bc_values values = job->values;
    values.data += column->position * job->column_stride;
    bc_values_read(&values, begin, NULL, count, numbers);
    for (int32_t i = 0; alters(column) && i < count; i++) numbers[i] = altered(column, numbers[i]);
    bc_kernels->search_bins(numbers, count, search->heap, search->depth, bins);
    for (int32_t i = 0; column->levels && i < count; i++)
      bins[i] = level_bin(column, numbers[i], bins[i]);
    bc_store_bins(bins, count, &job->matrix->columns[c], begin);
  }
}

bc_status bc_score_array(const bc_array_scorer *scorer, const bc_values *first_column,
                         int64_t column_stride, int64_t row_count, double *scores, bc_pool *pool) {
  array_job job = {scorer, *first_column, column_stride, NULL};
  for (int64_t output = 0; output < scorer->outputs; output++)
    for (int64_t row = 0; row < row_count; row++)
      scores[output * row_count + row] = scorer->starting_scores[output];
  if (row_count < bc_rows_worth_a_block(scorer->rows)) return score_by_row(&job, row_count, scores);

  const int32_t column_count = scorer->binner->column_count;
  if (!(job.matrix = bc_matrix_create(row_count, column_count))) return BC_NO_MEMORY;
  bc_status status = bc_matrix_reserve(job.matrix, 0, scorer->shapes, column_count, NULL);
  if (status == BC_OK) {
    bc_pool_run(pool, row_count, BC_BLOCK_ROWS, bin_block, &job);
    status = bc_add_scores(scorer->router, (bc_tree_range){0, scorer->router->tree_count},
                           job.matrix, scorer->outputs, scores, pool);
  }
  bc_matrix_destroy(job.matrix);
  return status;
}
