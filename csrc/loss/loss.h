/* Runs the loss kernels over all rows. */
#ifndef BC_LOSS_H
#define BC_LOSS_H

#include "base/pool.h"
#include "kernels/types.h"

/* Fills in the gradients and hessians of `rows->stride` rows. */
void bc_gradients(const bc_loss_rows *rows, bc_pool *pool);

/* Scores (outputs x count) to probabilities (count x outputs). */
void bc_probabilities(const double *scores, int32_t outputs, int64_t count, double *out,
                      bc_pool *pool);

#endif
