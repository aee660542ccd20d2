/* Rows are added to cells by bin, for a few columns in one pass. The cells that were touched are
 * moved out as a list of groups, which leaves them zero again, so a leaf of thirty rows costs
 * thirty rows and not 256 bins. */
#include "grow/cut.h"

enum { FEW_PAIRS = 5 };

/* The forms of a leaf that the loops are compiled for. */
typedef struct {
  bool classes, counted, marked;
  size_t pairs; /* of cells in a bin, if they are few enough to be kept in registers; else 0 */
} form;

/* Pairs of doubles in a bin's cells. */
BC_INLINE size_t pairs_of(const bc_cut_leaf *leaf, form form) {
  return form.pairs ? form.pairs : form.classes ? (size_t)(leaf->view.class_count + 1) / 2 : 1;
}

/* In a large leaf each class has a plane of cells, which stays in cache for its run of rows. */
BC_INLINE bool has_planes(form form) { return form.classes && !form.marked; }

/* Where a pass finds bins, and where it adds to. */
typedef struct {
  const void *bins[BC_TALLIED_TOGETHER];
  int columns;
  bool wide;
  const uint32_t *rows; /* NULL where `bins` has just the leaf's */
  size_t row_stride, width, cell_stride, bin_stride;
  double *cells;
  uint64_t *marks;
  int32_t *counts;
} tally;

enum { ROWS_TOGETHER = 4 };

/* All bins are read before any cell is written. Where the processor may not load past a store
 * whose address is unknown, as in many virtual machines, each would otherwise wait for the last. */
BC_INLINE void add_few_rows(tally own, const bc_leaf_view *view, int64_t first, int count,
                            form form) {
  size_t bins[ROWS_TOGETHER][BC_TALLIED_TOGETHER], slots[ROWS_TOGETHER];
#pragma GCC unroll 4
  for (int i = 0; i < count; i++) {
    const int64_t row = own.rows ? (int64_t)(own.rows[first + i] * own.row_stride) : first + i;
    slots[i] = form.classes && form.marked ? view->slots[first + i] : 0;
#pragma GCC unroll 4
    for (int c = 0; c < own.columns; c++) bins[i][c] = bc_load_bin(own.bins[c], own.wide, row);
  }
#pragma GCC unroll 4
  for (int i = 0; i < count; i++) {
    const bc_pair pair = form.classes ? (bc_pair){view->weights[first + i]}
                                      : ((const bc_pair *)view->pairs)[first + i];
#pragma GCC unroll 4
    for (size_t c = 0; c < (size_t)own.columns; c++) {
      const size_t bin = bins[i][c];
      double *cell = own.cells + c * own.cell_stride + bin * own.width + slots[i];
      if (form.classes)
        *cell += pair[0];
      else
        *(bc_pair *)cell += pair;
      if (form.marked) own.marks[c * (own.bin_stride / 64) + bin / 64] |= UINT64_C(1) << bin % 64;
      if (form.counted) own.counts[c * own.bin_stride + bin]++;
    }
  }
}

BC_INLINE void add_rows(bc_cutter *cutter, const bc_cut_leaf *leaf, const void *const *bins,
                        int columns, bool wide, const uint32_t *rows, form form) {
  const bc_leaf_view view = leaf->view;
  tally own = {.columns = columns,
               .wide = wide,
               .rows = rows,
               .row_stride = leaf->row_stride,
               .width = has_planes(form) ? 1 : 2 * pairs_of(leaf, form),
               .cell_stride = (size_t)cutter->cell_stride,
               .bin_stride = (size_t)cutter->bin_stride,
               .cells = cutter->cells,
               .marks = cutter->marks,
               .counts = cutter->counts};
  memcpy(own.bins, bins, (size_t)columns * sizeof *bins);
  for (int64_t i = 0, run = 0; i < view.count; own.cells += cutter->plane_stride) {
    const int64_t end = has_planes(form) ? leaf->class_ends[run++] : view.count;
    for (; i + ROWS_TOGETHER <= end; i += ROWS_TOGETHER)
      add_few_rows(own, &view, i, ROWS_TOGETHER, form);
    for (; i < end; i++) add_few_rows(own, &view, i, 1, form);
  }
}

/* Takes a bin's kth pair, and leaves zero. */
BC_INLINE bc_pair take_pair(double *cells, size_t bin, size_t k, size_t pairs, size_t plane_stride,
                            form form) {
  if (!has_planes(form)) {
    bc_pair *own = (bc_pair *)cells + bin * pairs + k, taken = *own;
    *own = (bc_pair){0};
    return taken;
  }
  double *own = cells + 2 * k * plane_stride + bin;
  const bc_pair taken = {own[0], own[plane_stride]};
  own[0] = own[plane_stride] = 0;
  return taken;
}

/* Lists the bins that have rows, in order, and returns how many there are. */
BC_INLINE int32_t form_groups(bc_cutter *cutter, const bc_cut_leaf *leaf, int place,
                              size_t bin_count, form form) {
  const size_t pairs = pairs_of(leaf, form), plane_stride = (size_t)cutter->plane_stride;
  double *restrict cells = cutter->cells + place * cutter->cell_stride;
  bc_pair *restrict groups = (bc_pair *)cutter->groups;
  double *restrict weights = cutter->group_weights;
  int32_t *restrict counts = cutter->counts + place * cutter->bin_stride;
  int32_t *restrict group_counts = cutter->group_counts;
  uint64_t *restrict marks = cutter->marks + place * cutter->bin_stride / 64;
  uint16_t *restrict bins = cutter->group_bins;
  size_t count = 0;
  /* Marks come first here too, so that no store's address waits for a cell. */
  for (size_t word = 0; !form.marked && word * 64 < bin_count; word++) {
    const size_t size = BC_MIN(64, bin_count - word * 64);
    uint64_t bits = 0, any[64] = {0};
    for (size_t k = 0; has_planes(form) && k < 2 * pairs; k++)
      for (size_t i = 0; i < size; i++)
        any[i] |= bc_double_bits(cells[k * plane_stride + word * 64 + i]);
    for (size_t i = size; i--;)
      bits =
          2 * bits + !!(has_planes(form) ? any[i] : bc_double_bits(cells[2 * (word * 64 + i) + 1]));
    marks[word] = bits;
  }
  for (size_t word = 0; word * 64 < bin_count; marks[word++] = 0)
    for (uint64_t bits = marks[word]; bits; bits &= bits - 1, count++) {
      const size_t bin = word * 64 + (size_t)__builtin_ctzll(bits);
      bc_pair sum = {0};
      for (size_t k = 0; k < pairs; k++) {
        sum += groups[count * pairs + k] = take_pair(cells, bin, k, pairs, plane_stride, form);
        __asm__("" : : "r"(k)); /* a call to memset would take longer */
      }
      if (form.classes) weights[count] = sum[0] + sum[1];
      if (form.counted) group_counts[count] = counts[bin], counts[bin] = 0;
      bins[count] = (uint16_t)bin;
    }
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
  bc_pair few[FEW_PAIRS], sums = {0};
  bc_pair *restrict left = form.pairs ? few : (bc_pair *)cutter->left;
  const double per_weight = 1 / view.weight;
  const double bar = by_error ? 0 : cutter->best.gain / leaf->gain_factor * (1 - 0x1p-26);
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
    const double square = form.classes ? squares[0] + squares[1] : sums[0] * sums[0];
    /* Most cuts cannot beat the best of any column so far, and showing that takes no division. */
    if (__builtin_expect(square < bar * (sums[1] * right), 1) || !allowed) continue;
    const double score = bc_coarse(by_error && !form.pairs ? error_gain(leaf, cutter->left, sums)
                                                           : square / (sums[1] * right));
    best += (at - best) & -(score > top);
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
    SWAP(double, cutter->groups, k + (first * width), k + (second * width));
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
        if ((at <= last) == (2 * last < count - 1)) bc_send_left(&cutter->best, bins[at]);
    } else if (bins[last] == BC_MISSING_BIN) {
      bc_keep_cut(cutter, leaf, draw, gain, column->bin_count - 1, true, false);
    } else {
      bc_keep_cut(cutter, leaf, draw, gain, bc_midway(bins[last], bins[last + 1]), has_missing,
                  has_missing && !first);
    }
  }
}

BC_INLINE void search_any_column(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t draw,
                                 int place, form own) {
  const bool is_plain = own.classes && !own.counted && leaf->impurity != BC_ERROR;
#define SEARCH(pairs) \
  search_column(cutter, leaf, draw, place, (form){own.classes, own.counted, own.marked, pairs})
  switch (is_plain ? pairs_of(leaf, own) : 0) {
    case 2: SEARCH(2); break;
    case 3: SEARCH(3); break;
    case 4: SEARCH(4); break;
    case FEW_PAIRS: SEARCH(FEW_PAIRS); break;
    default: SEARCH(0);
  }
#undef SEARCH
}

BC_INLINE void try_columns(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end,
                           form form) {
  for (int columns; begin < end; begin += columns) {
    const void *bins[BC_TALLIED_TOGETHER];
    for (columns = 0; columns < BC_MIN(BC_TALLIED_TOGETHER, end - begin); columns++)
      if (!(bins[columns] = bc_leaf_bytes(leaf, leaf->drawn[begin + columns]))) break;
    const bc_column *column = &leaf->columns[leaf->drawn[begin]];
    switch (columns) {
      case 4: add_rows(cutter, leaf, bins, 4, false, leaf->rows, form); break;
      case 3: add_rows(cutter, leaf, bins, 3, false, leaf->rows, form); break;
      case 2: add_rows(cutter, leaf, bins, 2, false, leaf->rows, form); break;
      case 1: add_rows(cutter, leaf, bins, 1, false, leaf->rows, form); break;
      default:
        bc_gather_runs(column, leaf->rows, leaf->view.count, cutter->bins);
        bins[0] = cutter->bins;
        add_rows(cutter, leaf, bins, columns = 1, bc_column_is_wide(column), NULL, form);
    }
    for (int place = 0; place < columns; place++)
      search_any_column(cutter, leaf, begin + place, place, form);
  }
}

void bc_try_best_cuts(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end) {
  const bool classes = leaf->view.class_count > 0, marked = leaf->view.count < cutter->bin_stride;
#define TRY(classes, counted, marked) \
  try_columns(cutter, leaf, begin, end, (form){classes, counted, marked, 0})
  if (leaf->view.least_rows > 1)
    classes ? TRY(true, true, marked) : TRY(false, true, marked);
  else if (marked)
    classes ? TRY(true, false, true) : TRY(false, false, true);
  else
    classes ? TRY(true, false, false) : TRY(false, false, false);
#undef TRY
}
