/* Converts input columns to doubles. */
#include "data/values.h"

#include <math.h>

#include "kernels/types.h"

void bc_values_read(const bc_values *values, int64_t first_row, const int64_t *restrict rows,
                    int32_t count, double *restrict out) {
  const char *restrict data = values->data;
  const int64_t stride = values->stride;
#define READ_AS(tag, type)                                                            \
  case tag:                                                                           \
    for (int32_t i = 0; i < count; i++) {                                             \
      type value;                                                                     \
      memcpy(&value, data + (rows ? rows[i] : first_row + i) * stride, sizeof value); \
      out[i] = (double)value;                                                         \
    }                                                                                 \
    break;
  switch (values->type) {
    READ_AS(BC_F32, float)
    READ_AS(BC_F64, double)
    READ_AS(BC_I8, int8_t)
    READ_AS(BC_I16, int16_t)
    READ_AS(BC_I32, int32_t)
    READ_AS(BC_I64, int64_t)
    READ_AS(BC_U8, uint8_t)
    READ_AS(BC_U16, uint16_t)
    READ_AS(BC_U32, uint32_t)
    READ_AS(BC_U64, uint64_t)
  }
#undef READ_AS
  if (!values->validity) return;
  const uint64_t not_a_number = bc_double_bits(NAN);
  for (int32_t i = 0; i < count; i++) {
    uint64_t bit = (uint64_t)(values->first_bit + (rows ? rows[i] : first_row + i));
    uint64_t null_mask = (uint64_t)(values->validity[bit / 8] >> bit % 8 & 1) - 1;
    out[i] = bc_bits_double((bc_double_bits(out[i]) & ~null_mask) | (not_a_number & null_mask));
  }
}

typedef struct {
  const bc_values *columns;
  int32_t column_count;
  const int64_t *rows;
  double *out;
  int64_t stride;
} gather_job;

static void gather_block(void *context, int64_t begin, int64_t end, int worker) {
  const gather_job *job = context;
  (void)worker;
  for (int32_t c = 0; c < job->column_count; c++)
    bc_values_read(&job->columns[c], 0, job->rows + begin, (int32_t)(end - begin),
                   job->out + c * job->stride + begin);
}

void bc_values_gather(const bc_values *columns, int32_t column_count, const int64_t *rows,
                      int64_t count, double *out, bc_pool *pool) {
  gather_job job = {columns, column_count, rows, out, count};
  bc_pool_run(pool, count, BC_BLOCK_ROWS, gather_block, &job);
}
