/* How building and searching a histogram is divided among threads. It affects only time. */
#ifndef BC_DIVISION_H
#define BC_DIVISION_H

#include "data/layout.h"

typedef struct {
  int32_t count, *bounds; /* run i is [bounds[i], bounds[i + 1]) */
} bc_runs;

typedef struct {
  bc_runs parts;       /* of groups: tasks that each sum all of a leaf's rows */
  bc_runs chunks;      /* of features: tasks that each search */
  bool search_parts;   /* the parts are even enough that each may search what it summed */
  int64_t by_row_from; /* a leaf with this many rows is summed in slices of rows instead */
} bc_division;

bc_division bc_divide_work(bc_arena *arena, const bc_layout *layout, int threads);

#endif
