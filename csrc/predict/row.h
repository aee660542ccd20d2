/* Scores one row at a time, with many trees side by side where a block has many rows.
 * Read-only once made. */
#ifndef BC_ROW_H
#define BC_ROW_H

#include "predict/router.h"

typedef struct bc_row_router bc_row_router;

/* The router must outlive it. NULL when out of memory. */
bc_row_router *bc_row_router_create(const bc_router *router, const bc_column *columns);
void bc_row_router_destroy(bc_row_router *rows);

/* With this many rows or more, routing a whole block is quicker. */
int32_t bc_rows_worth_a_block(const bc_row_router *rows);

/* `bins` has the row's bin in each of the router's sources. Adds as bc_add_scores does. */
void bc_add_row_scores(const bc_row_router *rows, const uint16_t *bins, int32_t outputs,
                       double *scores, int64_t stride);

#endif
