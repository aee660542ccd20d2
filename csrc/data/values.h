/* Reads a column of NumPy or Arrow numbers where it lies, a few rows at a time. */
#ifndef BC_VALUES_H
#define BC_VALUES_H

#include "base/pool.h"

typedef enum {
  BC_F32,
  BC_F64,
  BC_I8,
  BC_I16,
  BC_I32,
  BC_I64,
  BC_U8,
  BC_U16,
  BC_U32,
  BC_U64
} bc_value_type;

typedef struct {
  const char *data; /* native byte order, any alignment */
  int64_t stride;   /* in bytes */
  bc_value_type type;
  const uint8_t *validity; /* Arrow's bitmap, or NULL */
  int64_t first_bit;
  const uint16_t *code_bins; /* categories: each code's bin; else NULL */
  int64_t code_count;
} bc_values;

/* Rows first_row + i, or `rows[i]` if that is given. Nulls become NaN. */
void bc_values_read(const bc_values *values, int64_t first_row, const int64_t *rows, int32_t count,
                    double *out);

/* out[c * count + i] is row `rows[i]` of column c. */
void bc_values_gather(const bc_values *columns, int32_t column_count, const int64_t *rows,
                      int64_t count, double *out, bc_pool *pool);

#endif
