/* Radix selection: each merge settles one more byte of every run's quantile. */
#include "loss/shared_quantiles.h"

#include "base/arena.h"

enum { DIGITS = 256 };

typedef struct {
  uint64_t key;      /* the bytes that are settled */
  int64_t remaining; /* the values that start with them, which are at the front of the run */
  double wanted;     /* the weight that must lie at or below the quantile, among those */
  bool is_empty, is_tie;
} selection;

static double value_of(uint64_t key) { return bc_bits_double(key >> 63 ? key & INT64_MAX : ~key); }

static void swap(double *values, int64_t first, int64_t second) {
  double value = values[first];
  values[first] = values[second];
  values[second] = value;
}

/* Drops the values that the last byte ruled out, and weighs the others by their next. */
static void weigh_digits(double *values, double *weights, int shift, selection *own,
                         double *digits) {
  int64_t kept = 0;
  memset(digits, 0, DIGITS * sizeof *digits);
  for (int64_t i = 0; i < own->remaining; i++) {
    const uint64_t rest = (bc_sort_key(values[i]) ^ own->key) >> shift;
    if (rest >= DIGITS) continue;
    digits[rest] += weights ? weights[i] : 1;
    if (weights) swap(weights, kept, i);
    swap(values, kept++, i);
  }
  own->remaining = kept;
}

static void settle_digit(const double *digits, double quantile, int shift, selection *own) {
  if (shift == 56) {
    for (int digit = 0; digit < DIGITS; digit++) own->wanted += digits[digit];
    own->is_empty = !own->wanted;
    own->wanted *= quantile;
  }
  int digit = 0;
  while (digit < DIGITS - 1 && (!digits[digit] || digits[digit] < own->wanted))
    own->wanted -= digits[digit++];
  own->key |= (uint64_t)digit << shift;
  own->is_tie = digits[digit] == own->wanted;
}

/* The lowest key above the quantile's, mapped so that it is the highest integer. */
static int64_t flipped_next_key(const double *values, int64_t count, const selection *own) {
  uint64_t next = UINT64_MAX;
  for (int64_t i = 0; i < count && own->is_tie; i++)
    if (bc_sort_key(values[i]) > own->key) next = BC_MIN(next, bc_sort_key(values[i]));
  return (int64_t)(next ^ INT64_MAX);
}

bc_status bc_shared_quantiles(const bc_value_runs *runs, double quantile, bc_team *team,
                              double *out) {
  const int32_t *starts = runs->starts;
  const int64_t count = runs->count;
  bc_arena arena = {0};
  selection *selections = BC_TAKE(&arena, selection, count);
  double *digits = BC_TAKE(&arena, double, DIGITS * count);
  int64_t *nexts = BC_TAKE(&arena, int64_t, count);
  bc_status status = arena.failed ? BC_NO_MEMORY : BC_OK;
  for (int64_t r = 0; r < count && !status; r++)
    selections[r].remaining = starts[r + 1] - starts[r];
  for (int shift = 56; shift >= 0 && !status; shift -= 8) {
    for (int64_t r = 0; r < count; r++)
      weigh_digits(runs->values + starts[r], runs->weights ? runs->weights + starts[r] : NULL,
                   shift, &selections[r], digits + r * DIGITS);
    status = bc_team_merge(team, digits, DIGITS * count, BC_ADD_WHOLE_DOUBLES);
    for (int64_t r = 0; r < count; r++)
      settle_digit(digits + r * DIGITS, quantile, shift, &selections[r]);
  }
  for (int64_t r = 0; r < count && !status; r++)
    nexts[r] =
        flipped_next_key(runs->values + starts[r], starts[r + 1] - starts[r], &selections[r]);
  if (!status) status = bc_team_merge(team, nexts, count, BC_HIGHEST_INTEGERS);
  for (int64_t r = 0; r < count && !status; r++) {
    const double value = selections[r].is_empty ? 0 : value_of(selections[r].key);
    const uint64_t next = (uint64_t)nexts[r] ^ INT64_MAX;
    out[r] = next == UINT64_MAX ? value : bc_halfway(value, value_of(next));
  }
  bc_arena_free(&arena);
  return status;
}
