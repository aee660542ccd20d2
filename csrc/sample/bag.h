/* The rows of one tree in a forest. */
#ifndef BC_BAG_H
#define BC_BAG_H

#include "base/common.h"

typedef struct {
  int64_t draws; /* at most the rows, unless `replaces` */
  bool replaces;
} bc_bag;

/* Writes how often each row is drawn, times its weight if `weights` is not NULL. */
void bc_fill_bag(const bc_bag *bag, const double *weights, int64_t row_count, uint64_t seed,
                 double *out);

#endif
