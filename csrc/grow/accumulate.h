/* Adds rows into the histogram places of a run of the layout's groups, on one thread. */
#ifndef BC_ACCUMULATE_H
#define BC_ACCUMULATE_H

#include "data/layout.h"
#include "grow/shards.h"

/* One thread's words: sums in the packed form, on their way to a histogram. */
typedef struct {
  uint64_t *by_code;  /* BC_BYTE_SLOTS for each column of a panel */
  uint64_t *by_place; /* laid out as a histogram is */
} bc_slots;

typedef struct {
  const bc_layout *layout;
  int32_t first_group, end_group;
  const uint8_t *live; /* by feature; the places of the others are left with any value */
  const bc_packing *packing;
  const uint64_t *words;
  bc_slots slots;
  bc_planes out;
  bool cumulates; /* where bc_can_cumulate; there must be no excess */
} bc_accumulation;

bc_slots bc_slots_take(bc_arena *arena, const bc_layout *layout);

/* A slice's place in a series that one thread sums. The sums are whole only after the last. */
typedef struct {
  bool overwrites; /* the series does, or else it adds to `out` */
  bool is_first, is_last;
} bc_turn;

/* At most packing->max_rows of `rows`, which is padded with valid row numbers. */
void bc_accumulate_rows(const bc_accumulation *work, const uint32_t *rows, int32_t count,
                        bc_turn turn);
void bc_accumulate_excess(const bc_accumulation *work, const bc_excess *excess, int32_t count);

/* A stretch of places that covers neighbouring live features, and short gaps between them. */
typedef struct {
  int32_t next_feature, end_feature, offset, count;
} bc_live_run;

/* Start with the first two fields set; false when no run is left. */
BC_INLINE bool bc_next_live_run(const bc_layout *layout, const uint8_t *live, bc_live_run *run) {
  enum { GAP_PLACES = 128 };
  const uint8_t *found =
      memchr(live + run->next_feature, 1, (size_t)(run->end_feature - run->next_feature));
  if (!found) return false;
  int32_t f = (int32_t)(found - live), end = layout->features[f].offset;
  run->offset = end;
  for (; f < run->end_feature && layout->features[f].offset < end + GAP_PLACES; f++)
    end = live[f] ? layout->features[f].offset + layout->features[f].bin_count : end;
  run->count = end - run->offset;
  run->next_feature = f;
  return true;
}

#endif
