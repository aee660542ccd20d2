/* Reads bins from dense and sparse columns. */
#include "data/column.h"

int32_t bc_column_seek(const bc_column *column, int32_t from, int64_t row) {
  /* Gallops first, because callers mostly move a short way forward. */
  int64_t low = from, reach = 1;
  while (low + reach <= column->stored && column->rows[low + reach - 1] < row) {
    low += reach;
    reach *= 2;
  }
  for (reach /= 2; reach; reach /= 2)
    low += low + reach <= column->stored && column->rows[low + reach - 1] < row ? reach : 0;
  return (int32_t)low;
}

uint16_t bc_column_at(const bc_column *column, uint32_t row) {
  bool wide = bc_column_is_wide(column);
  if (!column->rows) return bc_load_bin(column->bins, wide, row);
  int32_t entry = bc_column_seek(column, 0, row);
  bool present = entry < column->stored && column->rows[entry] == row;
  return present ? bc_load_bin(column->bins, wide, entry) : column->default_bin;
}

static void fill_with_default(const bc_column *column, int32_t count, void *out) {
  if (bc_column_is_wide(column))
    for (int32_t i = 0; i < count; i++) ((uint16_t *)out)[i] = column->default_bin;
  else
    memset(out, column->default_bin, (size_t)count);
}

void bc_column_spread(const bc_column *column, int64_t first_row, int32_t count, int32_t *cursor,
                      void *out) {
  const bc_column own = *column;
  const bool wide = bc_column_is_wide(column),
             is_past = *cursor && own.rows[*cursor - 1] >= first_row;
  fill_with_default(column, count, out);
  int32_t entry = bc_column_seek(column, is_past ? 0 : *cursor, first_row);
  for (; entry < own.stored && own.rows[entry] < first_row + count; entry++)
    bc_store_bin(out, wide, own.rows[entry] - first_row, bc_load_bin(own.bins, wide, entry));
  *cursor = entry;
}

const void *bc_column_read(const bc_column *column, int64_t first_row, int32_t count,
                           void *scratch) {
  if (!column->rows)
    return (const char *)column->bins + (size_t)first_row * bc_column_width(column);
  bc_column_spread(column, first_row, count, &(int32_t){0}, scratch);
  return scratch;
}

/* Merges the two ascending lists, leaping ahead in the column when it is the denser one. */
static void gather_sparse(const bc_column *column, const uint32_t *rows, int32_t count, void *out) {
  enum { LEAP = 8 };
  bool wide = bc_column_is_wide(column);
  fill_with_default(column, count, out);
  int32_t entry = bc_column_seek(column, 0, rows[0]);
  int32_t end = bc_column_seek(column, entry, (int64_t)rows[count - 1] + 1);
  for (int32_t i = 0; entry < end; entry++) {
    while (i + LEAP < count && rows[i + LEAP] <= column->rows[entry]) i += LEAP;
    while (rows[i] < column->rows[entry]) i++;
    if (rows[i] == column->rows[entry])
      bc_store_bin(out, wide, i, bc_load_bin(column->bins, wide, entry));
    else
      entry = bc_column_seek(column, entry, rows[i]) - 1;
  }
}

BC_INLINE void gather_dense(const void *restrict bins, bool wide, const uint32_t *restrict rows,
                            int32_t count, void *restrict out) {
#pragma GCC unroll 8
  for (int32_t i = 0; i < count; i++) {
    uint16_t bin = bc_load_bin(bins, wide, rows[i]);
    __asm__("" : "+r"(bin)); /* inserting into vector lanes is slower than storing each */
    bc_store_bin(out, wide, i, bin);
  }
}

const void *bc_column_gather(const bc_column *column, const uint32_t *rows, int32_t count,
                             void *scratch) {
  if (rows[count - 1] - rows[0] == (uint32_t)count - 1)
    return bc_column_read(column, rows[0], count, scratch);
  if (column->rows)
    gather_sparse(column, rows, count, scratch);
  else if (bc_column_is_wide(column))
    gather_dense(column->bins, true, rows, count, scratch);
  else
    gather_dense(column->bins, false, rows, count, scratch);
  return scratch;
}
