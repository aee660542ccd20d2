/* One feature's bins for every row, dense or sparse, behind one interface.
 * Bin 0 holds missing values. Bins take one byte, or two when there are over 256. */
#ifndef BC_COLUMN_H
#define BC_COLUMN_H

#include "base/arena.h"
#include "kernels/types.h"

typedef struct {
  int32_t bin_count;
  bool categorical;
  void *bins;           /* one per row, or one per entry of `rows`; padded by a whole block */
  uint32_t *rows;       /* NULL when dense; else ascending */
  int32_t stored;       /* entries in `rows` */
  uint16_t default_bin; /* of the rows that are not in `rows` */
} bc_column;

BC_INLINE bool bc_column_is_wide(const bc_column *column) {
  return column->bin_count > BC_BYTE_BINS;
}
BC_INLINE size_t bc_column_width(const bc_column *column) { return 1 + bc_column_is_wide(column); }

BC_INLINE uint16_t bc_load_bin(const void *bins, bool wide, int64_t index) {
  return wide ? ((const uint16_t *)bins)[index] : ((const uint8_t *)bins)[index];
}
BC_INLINE void bc_store_bin(void *bins, bool wide, int64_t index, uint16_t bin) {
  if (wide)
    ((uint16_t *)bins)[index] = bin;
  else
    ((uint8_t *)bins)[index] = (uint8_t)bin;
}

/* The first entry of a sparse column, from `from` on, whose row is at least `row`. */
int32_t bc_column_seek(const bc_column *column, int32_t from, int64_t row);

uint16_t bc_column_at(const bc_column *column, uint32_t row);

/* Writes out a sparse column's bins. `cursor` starts at 0, and saves a search for the next rows. */
void bc_column_spread(const bc_column *column, int64_t first_row, int32_t count, int32_t *cursor,
                      void *out);

/* These two return the rows' bins in the column's width, in place or else in `scratch`. */
const void *bc_column_read(const bc_column *column, int64_t first_row, int32_t count,
                           void *scratch);
/* `rows` ascends and is not empty. */
const void *bc_column_gather(const bc_column *column, const uint32_t *rows, int32_t count,
                             void *scratch);

#endif
