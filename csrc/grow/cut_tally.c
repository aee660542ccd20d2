/* Rows are added to cells by bin, for a few columns in one pass. The cells that were touched are
 * moved out as a list of groups, which leaves them zero again, so a leaf of thirty rows costs
 * thirty rows and not 256 bins. */
#include "grow/cut.h"

/* The forms of a leaf that the loops are compiled for. */
typedef struct {
  bool classes, counted, marked;
} form;

/* Pairs of doubles in a bin's cells. */
BC_INLINE size_t pairs_of(const bc_cut_leaf *leaf, form form) {
  return form.classes ? (size_t)(leaf->view.class_count + 1) / 2 : 1;
}

/* `rows` is NULL where `bins` has just the leaf's. */
BC_INLINE void add_rows(bc_cutter *cutter, const bc_cut_leaf *leaf, const void *const *bins,
                        int columns, bool wide, const uint32_t *rows, form form) {
  const bc_leaf_view view = leaf->view;
  const size_t width = 2 * pairs_of(leaf, form), cell_stride = (size_t)cutter->cell_stride,
               bin_stride = (size_t)cutter->bin_stride;
  const void *own[BC_TALLIED_TOGETHER];
  double *restrict cells = cutter->cells;
  uint64_t *restrict marks = cutter->marks;
  int32_t *restrict counts = cutter->counts;
  memcpy(own, bins, (size_t)columns * sizeof *own);
  for (int64_t i = 0; i < view.count; i++) {
    const int64_t row = rows ? rows[i] : i;
    const bc_pair pair =
        form.classes ? (bc_pair){view.weights[i]} : ((const bc_pair *)view.pairs)[i];
    double *restrict slot = form.classes ? cells + view.slots[i] : cells;
#pragma GCC unroll 4
    for (size_t c = 0; c < (size_t)columns; c++) {
      const size_t bin = bc_load_bin(own[c], wide, row);
      if (form.classes)
        slot[c * cell_stride + bin * width] += pair[0];
      else
        *(bc_pair *)(slot + c * cell_stride + bin * width) += pair;
      if (form.marked) marks[c * (bin_stride / 64) + bin / 64] |= UINT64_C(1) << bin % 64;
      if (form.counted) counts[c * bin_stride + bin]++;
    }
  }
}

/* Lists the bins that have rows, in order, and returns how many there are. */
BC_INLINE int32_t form_groups(bc_cutter *cutter, const bc_cut_leaf *leaf, int place,
                              size_t bin_count, form form) {
  const size_t pairs = pairs_of(leaf, form);
  bc_pair *restrict cells = (bc_pair *)(cutter->cells + place * cutter->cell_stride),
                    *restrict groups = (bc_pair *)cutter->groups;
  double *restrict weights = cutter->group_weights;
  int32_t *restrict counts = cutter->counts + place * cutter->bin_stride, *restrict group_counts =
                                                                              cutter->group_counts;
  uint64_t *restrict marks = cutter->marks + place * cutter->bin_stride / 64;
  uint16_t *restrict bins = cutter->group_bins;
  size_t count = 0;
#define MOVE_CELLS(bin)                                                   \
  do {                                                                    \
    bc_pair sum = {0};                                                    \
    for (size_t k = 0; k < pairs; k++) {                                  \
      sum += groups[count * pairs + k] = cells[(bin) * pairs + k];        \
      cells[(bin) * pairs + k] = (bc_pair){0};                            \
      __asm__("" : : "r"(k)); /* a call to memset would take longer */    \
    }                                                                     \
    const double weight = form.classes ? sum[0] + sum[1] : sum[1];        \
    if (form.classes) weights[count] = weight;                            \
    if (form.counted) group_counts[count] = counts[bin], counts[bin] = 0; \
    bins[count] = (uint16_t)(bin);                                        \
    count += form.marked || weight > 0;                                   \
  } while (0)
  for (size_t bin = 0; !form.marked && bin < bin_count; bin++) MOVE_CELLS(bin);
  for (size_t word = 0; form.marked && word * 64 < bin_count; marks[word++] = 0)
    for (uint64_t bits = marks[word]; bits; bits &= bits - 1) {
      const size_t bin = word * 64 + (size_t)__builtin_ctzll(bits);
      MOVE_CELLS(bin);
    }
#undef MOVE_CELLS
  return (int32_t)count;
}

/* How much more weight is classed rightly with the split than without. */
static double error_gain(const bc_cut_leaf *leaf, const double *left, bc_pair sums) {
  const double *totals = leaf->view.class_weights, second = leaf->mean * leaf->view.weight;
  const double two_totals[] = {leaf->view.weight - second, second};
  const double two_left[] = {sums[1] * (1 - leaf->mean) - sums[0], sums[0] + leaf->mean * sums[1]};
  if (!leaf->view.class_count) totals = two_totals, left = two_left;
  double most = 0, most_left = 0, most_right = 0;
  for (int32_t k = 0; k < BC_MAX(leaf->view.class_count, 2); k++) {
    most = BC_MAX(most, totals[k]);
    most_left = BC_MAX(most_left, left[k]);
    most_right = BC_MAX(most_right, totals[k] - left[k]);
  }
  /* Rounding alone must not favour one useless split over another. */
  const double gain = most_left + most_right - most;
  return gain > leaf->view.weight * 0x1p-40 ? gain : 0;
}

/* Tries a cut after each of groups [first, end), with those from `first` on going left.
 * Returns the last group on the left of the best, and its gain; or -1. */
BC_INLINE int32_t scan_groups(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t first,
                              int32_t end, form form, double *gain) {
  const bc_leaf_view view = leaf->view;
  const size_t pairs = pairs_of(leaf, form);
  const bool by_error = leaf->impurity == BC_ERROR;
  const bc_pair *restrict group = (const bc_pair *)cutter->groups + (size_t)first * pairs;
  bc_pair *restrict left = (bc_pair *)cutter->left, sums = {0};
  const double per_weight = 1 / view.weight;
  double top = -1;
  int32_t best = -1, rows = 0;
  if (form.classes) memset(left, 0, pairs * sizeof *left);
  for (int32_t at = first; at < end; at++, group += pairs) {
    bc_pair squares = {0};
    sums += form.classes ? (bc_pair){0, cutter->group_weights[at]} : *group;
    for (size_t k = 0; form.classes && k < pairs; k++) {
      const bc_pair excess =
          (left[k] += group[k]) - ((const bc_pair *)view.class_weights)[k] * (sums[1] * per_weight);
      squares += excess * excess;
    }
    const double right = view.weight - sums[1];
    bool allowed = BC_MIN(sums[1], right) >= view.least_weight;
    if (form.counted) {
      rows += cutter->group_counts[at];
      allowed &= BC_MIN(rows, view.count - rows) >= view.least_rows;
    }
    double score = (form.classes ? squares[0] + squares[1] : sums[0] * sums[0]) / (sums[1] * right);
    if (by_error) score = error_gain(leaf, cutter->left, sums);
    score = allowed ? score : -1;
    best = score > top ? at : best;
    top = BC_MAX(score, top);
  }
  *gain = by_error ? top : top * leaf->gain_factor;
  return best;
}

static void swap_groups(bc_cutter *cutter, int32_t width, int32_t first, int32_t second) {
#define SWAP(type, array, a, b) \
  do {                          \
    type held = (array)[a];     \
    (array)[a] = (array)[b];    \
    (array)[b] = held;          \
  } while (0)
  for (int32_t k = 0; k < width; k++)
    SWAP(double, cutter->groups, first *width + k, second * width + k);
  SWAP(double, cutter->group_weights, first, second);
  SWAP(uint16_t, cutter->group_bins, first, second);
  SWAP(int32_t, cutter->group_counts, first, second);
#undef SWAP
}

/* Orders a category's groups by their mean, or by their share of the leaf's heaviest class. */
static void sort_groups(bc_cutter *cutter, const bc_leaf_view *leaf, int32_t width, int32_t count) {
  int32_t lead = 0;
  for (int32_t k = 1; k < leaf->class_count; k++)
    if (leaf->class_weights[k] > leaf->class_weights[lead]) lead = k;
  double keys[BC_SPLIT_LEVELS + 1];
  for (int32_t i = 0, at; i < count; i++) {
    const double *group = cutter->groups + i * width;
    const double key = group[lead] / (leaf->class_count ? cutter->group_weights[i] : group[1]);
    for (at = i; at && keys[at - 1] > key; at--) {
      keys[at] = keys[at - 1];
      swap_groups(cutter, width, at, at - 1);
    }
    keys[at] = key;
  }
}

BC_INLINE void search_column(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t draw, int place,
                             form form) {
  const bc_column *column = &leaf->columns[leaf->drawn[draw]];
  const int32_t count = form_groups(cutter, leaf, place, (size_t)column->bin_count, form);
  if (count < 2) return;
  cutter->varies = true;
  const uint16_t *bins = cutter->group_bins;
  const bool has_missing = bins[0] == BC_MISSING_BIN;
  if (column->categorical)
    sort_groups(cutter, &leaf->view, 2 * (int32_t)pairs_of(leaf, form), count);
  /* Missing values go left with the first group, or else stay on the right. */
  for (int32_t first = 0; first <= (has_missing && !column->categorical); first++) {
    double gain;
    const int32_t last = scan_groups(cutter, leaf, first, count - 1, form, &gain);
    if (last < 0 || !bc_cut_beats(gain, draw, cutter)) continue;
    if (column->categorical) {
      /* Levels that this leaf lacks go right, so that side gets the more levels. */
      bc_keep_cut(cutter, leaf, draw, gain, 0, has_missing, false);
      for (int32_t at = 0; at < count; at++)
        if ((at <= last) == (2 * last < count - 1)) bc_list_level(&cutter->best, bins[at]);
    } else if (bins[last] == BC_MISSING_BIN) {
      bc_keep_cut(cutter, leaf, draw, gain, column->bin_count - 1, true, false);
    } else {
      bc_keep_cut(cutter, leaf, draw, gain, bc_midway(bins[last], bins[last + 1]), has_missing,
                  has_missing && !first);
    }
  }
}

BC_INLINE void try_columns(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end,
                           form form) {
  for (int columns; begin < end; begin += columns) {
    const void *bins[BC_TALLIED_TOGETHER];
    const bc_column *column = NULL;
    for (columns = 0; columns < BC_MIN(BC_TALLIED_TOGETHER, end - begin);
         bins[columns++] = column->bins) {
      column = &leaf->columns[leaf->drawn[begin + columns]];
      if (column->rows || bc_column_is_wide(column)) break;
    }
    switch (columns) {
      case 4: add_rows(cutter, leaf, bins, 4, false, leaf->rows, form); break;
      case 3: add_rows(cutter, leaf, bins, 3, false, leaf->rows, form); break;
      case 2: add_rows(cutter, leaf, bins, 2, false, leaf->rows, form); break;
      case 1: add_rows(cutter, leaf, bins, 1, false, leaf->rows, form); break;
      default:
        bins[0] = bc_column_gather(column, leaf->rows, leaf->view.count, cutter->bins);
        add_rows(cutter, leaf, bins, columns = 1, bc_column_is_wide(column), NULL, form);
    }
    for (int place = 0; place < columns; place++)
      search_column(cutter, leaf, begin + place, place, form);
  }
}

void bc_try_best_cuts(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end) {
  const bool classes = leaf->view.class_count > 0, marked = leaf->view.count < cutter->bin_stride;
#define TRY(classes, counted, marked) \
  try_columns(cutter, leaf, begin, end, (form){classes, counted, marked})
  if (leaf->view.least_rows > 1)
    classes ? TRY(true, true, marked) : TRY(false, true, marked);
  else if (marked)
    classes ? TRY(true, false, true) : TRY(false, false, true);
  else
    classes ? TRY(true, false, false) : TRY(false, false, false);
#undef TRY
}
