/* Bins numeric columns that come in compressed sparse form, in time that follows their entries. */
#ifndef BC_COMPRESSED_H
#define BC_COMPRESSED_H

#include "data/binner.h"

/* Column c has entries [starts[c], starts[c + 1]), with ascending rows. Other rows hold zero. */
typedef struct {
  bc_values values;
  const int32_t *rows;
  const int64_t *starts;
  /* Over the whole table, so that all members of a team store a column alike. */
  const int64_t *table_entries;
  int64_t table_rows;
} bc_compressed;

/* Gives the matrix the binner's columns, from column `first` on. */
bc_status bc_bin_compressed(const bc_binner *binner, const bc_compressed *input, bc_matrix *matrix,
                            int32_t first, bc_pool *pool);

#endif
