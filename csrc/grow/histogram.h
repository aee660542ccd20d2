/* One leaf's sums for every bin, and a store of such histograms with a cap on its bytes.
 * Once searched, an ordered feature's sums are cumulative; a category's stay as they are, and
 * so do a brief feature's outside a joint search. */
#ifndef BC_HISTOGRAM_H
#define BC_HISTOGRAM_H

#include "data/layout.h"

typedef struct {
  bc_planes sums;
  uint8_t *live; /* by feature: 0 once no split of this leaf or its descendants can use it */
} bc_histogram;

/* Short cuts in making a leaf's sums. They change no result. */
typedef struct {
  bool cumulated; /* they come cumulative already, where bc_can_cumulate */
  bool fleeting;  /* each feature's last only while it is searched, so the histogram is of no use */
} bc_sums_form;

size_t bc_histogram_bytes(const bc_layout *layout);
bc_histogram bc_histogram_at(void *memory, const bc_layout *layout);

typedef struct {
  int32_t capacity, free_count;
  bc_histogram *histograms, **free;
} bc_histogram_store;

/* Holds at least two histograms, whatever `max_bytes` says. */
void bc_store_take(bc_histogram_store *store, bc_arena *arena, const bc_layout *layout,
                   int32_t wanted, int64_t max_bytes);
void bc_store_reset(bc_histogram_store *store);
/* NULL when all are in use. */
bc_histogram *bc_store_acquire(bc_histogram_store *store);
/* Frees `*histogram`, if there is one, and sets it to NULL. */
void bc_store_release(bc_histogram_store *store, bc_histogram **histogram);

#endif
