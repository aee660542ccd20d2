/* The store is a stack, so the histogram that is reused is the one most likely to be in cache. */
#include "grow/histogram.h"

/* An odd number of cache lines, so that a bin's three sums fall in different cache sets. */
static int64_t plane_length(const bc_layout *layout) { return (layout->place_count / 8 | 1) * 8; }

size_t bc_histogram_bytes(const bc_layout *layout) {
  return 3 * (size_t)plane_length(layout) * sizeof(double) +
         (size_t)bc_round_up(layout->feature_count, BC_CACHE_LINE) + BC_CACHE_LINE;
}

bc_histogram bc_histogram_at(void *memory, const bc_layout *layout) {
  double *sums = memory;
  int64_t length = plane_length(layout);
  return (bc_histogram){{sums, sums + length, sums + 2 * length},
                        (uint8_t *)(sums + 3 * length) + BC_CACHE_LINE};
}

void bc_store_take(bc_histogram_store *store, bc_arena *arena, const bc_layout *layout,
                   int32_t wanted, int64_t max_bytes) {
  size_t bytes = bc_histogram_bytes(layout);
  store->capacity = (int32_t)BC_MAX(2, BC_MIN(wanted, max_bytes / (int64_t)bytes));
  store->histograms = BC_TAKE(arena, bc_histogram, store->capacity);
  store->free = BC_TAKE(arena, bc_histogram *, store->capacity);
  char *memory = bc_arena_take(arena, store->capacity, bytes);
  for (int32_t i = 0; i < store->capacity && memory; i++)
    store->histograms[i] = bc_histogram_at(memory + (size_t)i * bytes, layout);
}

void bc_store_reset(bc_histogram_store *store) {
  store->free_count = store->capacity;
  for (int32_t i = 0; i < store->capacity; i++)
    store->free[i] = &store->histograms[store->capacity - 1 - i];
}

bc_histogram *bc_store_acquire(bc_histogram_store *store) {
  return store->free_count ? store->free[--store->free_count] : NULL;
}

void bc_store_release(bc_histogram_store *store, bc_histogram **histogram) {
  if (*histogram) store->free[store->free_count++] = *histogram;
  *histogram = NULL;
}
