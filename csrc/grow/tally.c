/* Rows are added to cells by bin. The cells that were touched are moved out as a list of groups,
 * which leaves them zero again, so a leaf of three rows costs three rows and not 256 bins. */
#include "grow/tally.h"

#include "base/random.h"

void bc_tally_take(bc_tally *tally, bc_arena *arena, int64_t row_count, int32_t most_bins,
                   int32_t class_count) {
  const int64_t width = BC_MAX(class_count, 2), cells = most_bins * width;
  tally->cells = BC_TAKE(arena, double, cells + BC_TALLY_COPIES * BC_COPIED_CELLS);
  tally->groups = BC_TAKE(arena, double, cells);
  tally->left = BC_TAKE(arena, double, width);
  tally->counts = BC_TAKE(arena, int32_t, most_bins);
  tally->group_counts = BC_TAKE(arena, int32_t, most_bins);
  tally->marks = BC_TAKE(arena, uint64_t, most_bins / 64);
  tally->group_bins = BC_TAKE(arena, uint16_t, most_bins);
  tally->bins = BC_TAKE(arena, uint16_t, row_count);
}

/* The forms of a leaf that the loops are compiled for. */
typedef struct {
  bool wide, classes, counted;
} form;

BC_INLINE int32_t width_of(const bc_tally_rows *leaf, form form) {
  return form.classes ? leaf->class_count : 2;
}

/* Reads the rows where they lie, and marks their bins. */
BC_INLINE void add_few(bc_tally *tally, const bc_tally_rows *leaf, const void *bins,
                       const uint32_t *rows, form form) {
  const bc_tally_rows own = *leaf;
  double *restrict cells = tally->cells;
  uint64_t *restrict marks = tally->marks;
  for (int32_t i = 0; i < own.count; i++) {
    const size_t bin = bc_load_bin(bins, form.wide, rows ? rows[i] : (uint32_t)i);
    marks[bin / 64] |= UINT64_C(1) << bin % 64;
    if (form.classes)
      cells[bin * (size_t)own.class_count + own.slots[i]] += own.weights[i];
    else
      ((bc_pair *)cells)[bin] += own.pairs[i];
    if (form.counted) tally->counts[bin]++;
  }
}

BC_INLINE void add_many(bc_tally *tally, const bc_tally_rows *leaf, const void *bins,
                        const uint32_t *rows, size_t copies, form form) {
  const bc_tally_rows own = *leaf;
  double *restrict cells = tally->cells;
  const size_t stride = copies * (size_t)own.class_count;
#pragma GCC unroll 4
  for (size_t i = 0; i < (size_t)own.count; i++) {
    const size_t bin = bc_load_bin(bins, form.wide, rows ? rows[i] : (int64_t)i);
    if (form.classes)
      cells[bin * stride + own.slots[i]] += own.weights[i];
    else
      ((bc_pair *)cells)[bin * copies + i % copies] += own.pairs[i];
    if (form.counted) tally->counts[bin]++;
  }
}

/* Moves a bin's cells to group `at`, and returns whether it had any rows. */
BC_INLINE bool move_cells(bc_tally *tally, size_t bin, int32_t at, size_t width, size_t copies,
                          form form) {
  double *restrict cells = tally->cells + bin * width * copies, *restrict group =
                                                                    tally->groups +
                                                                    (size_t)at * width;
  double weight = 0;
  if (form.classes) {
    for (size_t k = 0; k < width; k++) {
      double sum = 0;
      for (size_t copy = 0; copy < copies; copy++) {
        sum += cells[copy * width + k];
        cells[copy * width + k] = 0;
      }
      weight += group[k] = sum;
    }
  } else {
    bc_pair sum = *(bc_pair *)cells;
    for (size_t copy = 1; copy < copies; copy++) sum += ((bc_pair *)cells)[copy];
    for (size_t copy = 0; copy < copies; copy++) ((bc_pair *)cells)[copy] = (bc_pair){0};
    *(bc_pair *)group = sum;
    weight = sum[1];
  }
  tally->group_bins[at] = (uint16_t)bin;
  if (form.counted) tally->group_counts[at] = tally->counts[bin], tally->counts[bin] = 0;
  return weight > 0;
}

/* Lists the bins that have rows, in order, and returns how many there are. */
BC_INLINE int32_t form_groups(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                              form form) {
  const size_t width = (size_t)width_of(leaf, form), bin_count = (size_t)column->bin_count;
  const bool is_unbroken = leaf->rows[leaf->count - 1] - leaf->rows[0] == (uint32_t)leaf->count - 1;
  const bool in_place = !column->rows && !is_unbroken;
  const void *bins =
      in_place ? column->bins : bc_column_gather(column, leaf->rows, leaf->count, tally->bins);
  const uint32_t *rows = in_place ? leaf->rows : NULL;
  int32_t count = 0;
  if (leaf->copies > 1) {
    /* Slots hold their copy, so classes cannot do without. The caller saw that they fit. */
    const bool copied = form.classes || bin_count * width <= BC_COPIED_CELLS;
    if (copied && rows)
      add_many(tally, leaf, bins, rows, BC_TALLY_COPIES, form);
    else if (copied)
      add_many(tally, leaf, bins, NULL, BC_TALLY_COPIES, form);
    else
      add_many(tally, leaf, bins, rows, 1, form);
    for (size_t bin = 0; bin < bin_count; bin++)
      count += move_cells(tally, bin, count, width, copied ? BC_TALLY_COPIES : 1, form);
  } else if ((size_t)leaf->count >= bin_count) {
    add_many(tally, leaf, bins, rows, 1, form);
    for (size_t bin = 0; bin < bin_count; bin++)
      count += move_cells(tally, bin, count, width, 1, form);
  } else {
    add_few(tally, leaf, bins, rows, form);
    for (size_t word = 0; word * 64 < bin_count; tally->marks[word++] = 0)
      for (uint64_t bits = tally->marks[word]; bits; bits &= bits - 1)
        move_cells(tally, word * 64 + (size_t)__builtin_ctzll(bits), count++, width, 1, form);
  }
  return count;
}

/* A gain over the leaf's `gain_factor`, before the one division. */
typedef struct {
  double above, below;
} fraction;

BC_INLINE fraction class_gain(const bc_tally_rows *leaf, bc_impurity impurity, const double *left,
                              double left_weight) {
  const double right_weight = leaf->weight - left_weight;
  double squares = 0, most_left = 0, most_right = 0, most = 0;
  if (impurity == BC_ERROR) {
    for (int32_t k = 0; k < leaf->class_count; k++) {
      most = BC_MAX(most, leaf->class_weights[k]);
      most_left = BC_MAX(most_left, left[k]);
      most_right = BC_MAX(most_right, leaf->class_weights[k] - left[k]);
    }
    return (fraction){BC_MAX(most_left + most_right - most, 0), leaf->gain_factor};
  }
  const double share = left_weight / leaf->weight;
  for (int32_t k = 0; k < leaf->class_count; k++) {
    double excess = left[k] - share * leaf->class_weights[k];
    squares += excess * excess;
  }
  return (fraction){squares, left_weight * right_weight};
}

/* Tries a cut after each of groups [first, end), with those from `first` on going left.
 * Returns the last group on the left of one that gains more than `*gain`, and raises that; or -1.
 */
BC_INLINE int32_t scan_groups(bc_tally *tally, const bc_tally_rows *leaf, int32_t first,
                              int32_t end, form form, double *gain) {
  const int32_t width = width_of(leaf, form), min_rows = (int32_t)tally->criterion.min_rows;
  /* Rounding can leave a sliver of weight on a side that has almost none. */
  const double weight = leaf->weight,
               least = BC_MAX(tally->criterion.min_hessian, weight * 0x1p-48);
  double *restrict left = tally->left, top = -1;
  bc_pair sums = {0};
  int32_t best = -1, rows = 0;
  if (form.classes) memset(left, 0, (size_t)width * sizeof *left);
  for (int32_t at = first; at < end; at++) {
    const double *restrict group = tally->groups + (int64_t)at * width;
    fraction own;
    if (form.classes) {
      for (int32_t k = 0; k < width; k++) left[k] += group[k], sums[1] += group[k];
      own = class_gain(leaf, tally->impurity, left, sums[1]);
    } else {
      sums += *(const bc_pair *)group;
      own = (fraction){sums[0] * sums[0], sums[1] * (weight - sums[1])};
    }
    bool allowed = (sums[1] >= least) & (weight - sums[1] >= least);
    if (form.counted) {
      rows += tally->group_counts[at];
      allowed &= (rows >= min_rows) & (leaf->count - rows >= min_rows);
    }
    const double score = allowed ? own.above / own.below : -1;
    best = score > top ? at : best;
    top = BC_MAX(score, top);
  }
  if (best < 0 || !(top * leaf->gain_factor > *gain)) return -1;
  *gain = top * leaf->gain_factor;
  return best;
}

static void swap_groups(bc_tally *tally, int32_t width, int32_t first, int32_t second) {
#define SWAP(type, array, a, b) \
  do {                          \
    type held = (array)[a];     \
    (array)[a] = (array)[b];    \
    (array)[b] = held;          \
  } while (0)
  for (int32_t k = 0; k < width; k++)
    SWAP(double, tally->groups, first *width + k, second * width + k);
  SWAP(uint16_t, tally->group_bins, first, second);
  SWAP(int32_t, tally->group_counts, first, second);
#undef SWAP
}

/* Orders a category's groups by their mean, or by their share of the leaf's heaviest class. */
static void sort_groups(bc_tally *tally, const bc_tally_rows *leaf, int32_t count) {
  const int32_t width = leaf->class_count ? leaf->class_count : 2;
  int32_t lead = 0;
  for (int32_t k = 1; k < leaf->class_count; k++)
    if (leaf->class_weights[k] > leaf->class_weights[lead]) lead = k;
  double keys[BC_SPLIT_LEVELS + 1];
  for (int32_t i = 0, at; i < count; i++) {
    const double *group = tally->groups + i * width;
    double weight = leaf->class_count ? 0 : group[1];
    for (int32_t k = 0; k < leaf->class_count; k++) weight += group[k];
    const double key = group[lead] / weight;
    for (at = i; at && keys[at - 1] > key; at--) {
      keys[at] = keys[at - 1];
      swap_groups(tally, width, at, at - 1);
    }
    keys[at] = key;
  }
}

static void list_level(bc_split *split, uint16_t bin) {
  if (bin == BC_MISSING_BIN)
    split->missing_left = true;
  else
    split->levels[split->level_count++] = bin;
}

static void start_split(bc_split *split, int32_t column, int32_t last_left, bool missing_left) {
  split->column = column;
  split->last_left = last_left;
  split->level_count = 0;
  split->missing_left = missing_left;
}

/* The threshold lies midway between the two sides' nearest bins. */
static void cut_after(const bc_tally *tally, const bc_column *column, int32_t number, int32_t group,
                      bool missing_left, bc_split *split) {
  const int32_t below = tally->group_bins[group], above = tally->group_bins[group + 1];
  if (below == BC_MISSING_BIN)
    start_split(split, number, column->bin_count - 1, false);
  else
    start_split(split, number, (below + above - 1) / 2, missing_left);
}

BC_INLINE bool try_best_cut(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                            int32_t number, form form, bc_split *best) {
  const int32_t count = form_groups(tally, leaf, column, form);
  if (count < 2) return false;
  const bool has_missing = tally->group_bins[0] == BC_MISSING_BIN;
  if (column->categorical) sort_groups(tally, leaf, count);
  for (int32_t first = 0; first <= (has_missing && !column->categorical); first++) {
    const int32_t last = scan_groups(tally, leaf, first, count - 1, form, &best->gain);
    if (last < 0) continue;
    best->saw_missing = has_missing;
    if (!column->categorical) {
      cut_after(tally, column, number, last, has_missing && !first, best);
      continue;
    }
    /* Levels that this leaf lacks go right, so that side gets the more levels. */
    start_split(best, number, 0, false);
    for (int32_t at = 0; at < count; at++)
      if ((at <= last) == (2 * last < count - 1)) list_level(best, tally->group_bins[at]);
  }
  return true;
}

bool bc_try_best_cut(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                     int32_t number, bc_split *best) {
  const form own = {bc_column_is_wide(column), leaf->class_count > 0,
                    tally->criterion.min_rows > 1};
  if (own.wide || own.counted)
    return own.classes ? try_best_cut(tally, leaf, column, number,
                                      (form){own.wide, true, own.counted}, best)
                       : try_best_cut(tally, leaf, column, number,
                                      (form){own.wide, false, own.counted}, best);
  return own.classes ? try_best_cut(tally, leaf, column, number, (form){.classes = true}, best)
                     : try_best_cut(tally, leaf, column, number, (form){0}, best);
}

/* Makes the rows that go left group 0. `goes_left` is an expression of `bin`. */
#define SUM_LEFT(goes_left)                                               \
  for (int32_t i = 0; i < leaf->count; i++) {                             \
    const uint16_t bin = bc_load_bin(bins, wide, i);                      \
    const int64_t is_left = (goes_left);                                  \
    rows += (int32_t)is_left;                                             \
    if (leaf->class_count)                                                \
      tally->cells[leaf->slots[i]] += leaf->weights[i] * (double)is_left; \
    else                                                                  \
      sums += (bc_pair)((mask_pair)leaf->pairs[i] & -is_left);            \
  }

BC_INLINE bool try_random_cut(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                              int32_t number, uint64_t seed, bool wide, bc_split *best) {
  typedef int64_t mask_pair __attribute__((vector_size(16)));
  const void *bins = bc_column_gather(column, leaf->rows, leaf->count, tally->bins);
  const uint64_t luck = bc_random(seed, (uint64_t)number);
  uint16_t lowest_bin = UINT16_MAX, below_values = UINT16_MAX, highest = 0;
  for (int32_t i = 0; i < leaf->count; i++) {
    const uint16_t bin = bc_load_bin(bins, wide, i);
    lowest_bin = BC_MIN(lowest_bin, bin);
    below_values = BC_MIN(below_values, (uint16_t)(bin - 1));
    highest = BC_MAX(highest, bin);
  }
  if (lowest_bin == highest) return false;

  const bool has_missing = lowest_bin == BC_MISSING_BIN;
  bc_pair sums = {0};
  int32_t rows = 0, last_left = 0;
  uint64_t left_set = 0;
  bool missing_left = false;
  if (column->categorical) {
    /* Two of the leaf's levels are parted, so that neither side is empty. */
    left_set = (luck | UINT64_C(1) << lowest_bin) & ~(UINT64_C(1) << highest);
    SUM_LEFT(left_set >> bin & 1)
  } else {
    /* With missing values there is one more cut: between them and the rest. */
    last_left =
        below_values + 1 +
        (int32_t)bc_random_below(luck, 0, (uint32_t)(highest - below_values - 1 + has_missing));
    if (last_left == highest) last_left = column->bin_count - 1;
    missing_left = has_missing && last_left < highest && luck & 1;
    SUM_LEFT((uint16_t)(bin - !missing_left) <= last_left - !missing_left)
  }
  const form own = {wide, leaf->class_count > 0, true};
  if (own.classes)
    move_cells(tally, 0, 0, (size_t)leaf->class_count, (size_t)leaf->copies, own);
  else
    *(bc_pair *)tally->groups = sums;
  tally->group_counts[0] = rows;
  if (scan_groups(tally, leaf, 0, 1, own, &best->gain) < 0) return true;
  start_split(best, number, last_left, missing_left);
  best->saw_missing = has_missing;
  for (uint16_t bin = 0; column->categorical && bin < column->bin_count; bin++)
    if (left_set >> bin & 1) list_level(best, bin);
  return true;
}

bool bc_try_random_cut(bc_tally *tally, const bc_tally_rows *leaf, const bc_column *column,
                       int32_t number, uint64_t seed, bc_split *best) {
  return bc_column_is_wide(column) ? try_random_cut(tally, leaf, column, number, seed, true, best)
                                   : try_random_cut(tally, leaf, column, number, seed, false, best);
}
