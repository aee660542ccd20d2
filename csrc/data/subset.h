/* Copies some of a matrix's rows. */
#ifndef BC_SUBSET_H
#define BC_SUBSET_H

#include "base/pool.h"
#include "data/matrix.h"

/* Fills every column of `out` with `out->row_count` of the matrix's `rows`, which ascend. */
bc_status bc_copy_rows(const bc_matrix *matrix, const uint32_t *rows, bc_matrix *out,
                       bc_pool *pool);

#endif
