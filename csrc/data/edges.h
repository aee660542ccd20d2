/* Chooses a numeric column's bin edges from a sample. A value at an edge falls below it. */
#ifndef BC_EDGES_H
#define BC_EDGES_H

#include "base/common.h"

/* `sorted` ascends, with any NaN last; `zeros` more values of zero are implied.
 * `whole` says that the sample is the whole column. Writes fewer than `max_bin` ascending edges,
 * and at most count + 2, and returns how many. */
int32_t bc_find_edges(const double *sorted, int64_t count, int64_t zeros, bool whole,
                      int32_t max_bin, double *edges);

#endif
