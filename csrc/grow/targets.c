#include "grow/targets.h"

#include "kernels/kernels.h"

enum { MANY_ROWS = 4096 };

void bc_targets_take(bc_targets *own, bc_arena *arena, const double *values, int64_t rows,
                     int32_t class_count) {
  *own = (bc_targets){.values = values, .row_count = rows, .class_count = class_count};
  own->order = BC_TAKE(arena, uint32_t, rows);
  own->classes = BC_TAKE(arena, uint16_t, rows);
  own->leaf.view.pairs = (double *)(own->pairs = BC_TAKE(arena, bc_pair, rows));
  own->leaf.view.weights = own->row_weights = BC_TAKE(arena, double, rows);
  own->leaf.view.slots = own->slots = BC_TAKE(arena, uint16_t, rows);
  own->leaf.view.class_weights = own->class_weights = BC_TAKE(arena, double, class_count + 1);
  own->leaf.class_ends = own->class_ends = BC_TAKE(arena, int32_t, class_count + 1);
  own->present = BC_TAKE(arena, uint16_t, class_count);
  if (arena->failed) return;
  int32_t *next = own->class_ends;
  for (int64_t row = 0; own->class_count && row < rows; row++)
    next[1 + (own->classes[row] = (uint16_t)own->values[row])]++;
  for (int32_t k = 1; k < own->class_count; k++) next[k] += next[k - 1];
  for (uint32_t row = 0; row < rows; row++) own->order[next[own->classes[row]]++] = row;
}

int32_t bc_targets_weigh(bc_targets *own, const double *restrict weights, uint32_t *rows,
                         uint32_t *spare) {
  const int64_t row_count = own->row_count;
  own->weights = weights;
  uint64_t other_bits = 0, zeros = 0;
  for (int64_t row = 0; row < row_count; row++) { /* in bits, so that it vectorises */
    const uint64_t bits = bc_double_bits(weights[row]), is_zero = (bits | (bits - 1)) >> 63;
    zeros += is_zero;
    other_bits |= (bits ^ bc_double_bits(1)) & (is_zero - 1);
  }
  own->weighs_one = !other_bits;
  if (!zeros) {
    memcpy(rows, own->order, (size_t)row_count * sizeof *rows);
    return (int32_t)row_count;
  }
  uint8_t *restrict kept = (uint8_t *)own->slots;
  for (int64_t i = 0; i < row_count; i++) kept[i] = weights[own->order[i]] > 0;
  const bc_test is_kept = {.missing_left = true, .level_count = -1};
  return (int32_t)row_count -
         bc_kernels->split_rows(&is_kept, kept, own->order, (int32_t)row_count, spare, rows);
}

static bool gather_quantity(bc_targets *own) {
  bc_cut_leaf *leaf = &own->leaf;
  const double *restrict targets = own->values, *restrict weights = own->weights;
  const uint32_t *restrict rows = leaf->rows;
  const int32_t count = leaf->view.count;
  const bool weighs_one = own->weighs_one;
  bc_pair *restrict pairs = own->pairs, sums = {0};
  const double first = targets[rows[0]];
  uint64_t differ = 0;
  for (int32_t i = 0; i < count; i++) {
    const double deviation = targets[rows[i]] - first;
    differ |= bc_double_bits(deviation) << 1;
    sums += pairs[i] = (bc_pair){deviation, 1} * (weighs_one ? 1 : weights[rows[i]]);
  }
  leaf->view.weight = sums[1];
  leaf->mean = first + (own->shift = sums[0] / sums[1]);
  return differ;
}

/* Few rows have short runs, so this has no loop over each. Returns how many classes they have. */
static int32_t gather_few_classes(bc_targets *own) {
  const uint32_t *restrict rows = own->leaf.rows;
  const uint16_t *restrict classes = own->classes;
  const double *restrict weights = own->weighs_one ? NULL : own->weights;
  double *restrict row_weights = own->row_weights, sums[BC_FEW_ROWS], sum = 0;
  uint16_t *restrict slots = own->slots, last = classes[rows[0]];
  const int32_t count = own->leaf.view.count;
  uint64_t ends = UINT64_C(1) << count;
  int32_t slot = 0;
  for (int32_t i = 0; i < count; i++) {
    const uint64_t is_new = classes[rows[i]] != last;
    last = classes[rows[i]];
    row_weights[i] = weights ? weights[rows[i]] : 1;
    sums[i] = sum = bc_bits_double(bc_double_bits(sum) & (is_new - 1)) + row_weights[i];
    slots[i] = (uint16_t)(slot += (int32_t)is_new);
    ends |= is_new << i;
  }
  for (slot = 0; ends; ends &= ends - 1, slot++) {
    const int32_t end = own->class_ends[slot] = __builtin_ctzll(ends);
    own->present[slot] = classes[rows[end - 1]];
    own->class_weights[slot] = sums[end - 1];
  }
  return slot;
}

/* Where the rows of the class at `begin` end. */
BC_INLINE int32_t run_end(const bc_targets *own, int32_t begin) {
  enum { LEAP = 8 };
  const uint32_t *rows = own->leaf.rows;
  const uint16_t *classes = own->classes, first = classes[rows[begin]];
  const int32_t last = own->leaf.view.count - 1;
  for (int32_t leap = LEAP * LEAP * LEAP; leap > 1; leap /= LEAP)
    while (leap <= last - begin && classes[rows[begin + leap]] == first) begin += leap;
  int32_t end = begin + 1;
  for (int32_t i = 1; i < LEAP; i++)
    end += (i <= last - begin) & (classes[rows[begin + BC_MIN(i, last - begin)]] == first);
  return end;
}

static int32_t gather_class_runs(bc_targets *own) {
  enum { SUMS = 4 }; /* so that neighbouring rows do not wait in turn */
  const uint32_t *restrict rows = own->leaf.rows;
  const double *restrict weights = own->weights;
  double *restrict row_weights = own->row_weights;
  int32_t slot = 0;
  for (int32_t begin = 0, count = own->leaf.view.count; begin < count; slot++) {
    own->present[slot] = own->classes[rows[begin]];
    const int32_t end = own->class_ends[slot] = run_end(own, begin);
    double sums[SUMS] = {own->weighs_one ? end - begin : 0};
    for (; !own->weighs_one && begin + SUMS <= end; begin += SUMS)
      for (int j = 0; j < SUMS; j++) sums[j] += row_weights[begin + j] = weights[rows[begin + j]];
    for (; !own->weighs_one && begin < end; begin++)
      sums[0] += row_weights[begin] = weights[rows[begin]];
    own->class_weights[slot] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    begin = end;
  }
  return slot;
}

static bool gather_classes(bc_targets *own) {
  bc_leaf_view *view = &own->leaf.view;
  const int32_t count =
      view->count <= BC_FEW_ROWS ? gather_few_classes(own) : gather_class_runs(own);
  view->weight = 0;
  for (int32_t k = 0; k < count; k++) view->weight += own->class_weights[k];
  own->class_weights[count] = 0;
  view->class_count = count;
  own->leaf.mean = count == 1 ? own->present[0] : own->class_weights[1] / view->weight;
  return count > 1;
}

bool bc_targets_gather(bc_targets *own) {
  own->leaf.view.class_count = 0;
  return own->class_count ? gather_classes(own) : gather_quantity(own);
}

/* Fills in what gather_class_runs left out, since many leaves need none of it. */
static void spread_runs(bc_targets *own, int32_t begin, int32_t slot) {
  const int32_t end = own->class_ends[slot];
  for (int32_t i = begin; own->weighs_one && i < end; i++) own->row_weights[i] = 1;
  for (int32_t i = begin; i < end; i++) own->slots[i] = (uint16_t)slot;
}

void bc_targets_prepare(bc_targets *own, double least_weight) {
  bc_cut_leaf *leaf = &own->leaf;
  bc_leaf_view *view = &leaf->view;
  bc_pair *restrict pairs = own->pairs;
  const bc_pair shift = {own->shift, 0};
  for (int32_t i = 0, count = view->class_count ? 0 : view->count; i < count; i++)
    pairs[i] -= shift * pairs[i][1];
  leaf->by_counts = leaf->middles.values && own->weighs_one && view->class_count &&
                    view->count > 4 * view->class_count;
  for (int32_t k = 0; view->count > BC_FEW_ROWS && !leaf->by_counts && k < view->class_count; k++)
    spread_runs(own, k ? own->class_ends[k - 1] : 0, k);
  /* A large leaf of two classes is quicker to tally as it is: one sum a row, not two. */
  if (view->class_count == 2 && !leaf->by_counts &&
      (leaf->middles.values || view->count < MANY_ROWS)) {
    const double *restrict weights = own->row_weights, mean = leaf->mean;
    for (int32_t i = 0, count = view->count, second = own->class_ends[0]; i < count; i++)
      pairs[i] = (bc_pair){i < second ? -mean : 1 - mean, 1} * weights[i];
    view->class_count = 0;
  }
  leaf->gain_factor = view->weight * (leaf->impurity == BC_GINI && !view->class_count ? 2 : 1);
  /* Rounding can leave a sliver of weight on a side that has almost none. */
  view->least_weight = BC_MAX(least_weight, view->weight * 0x1p-46);
}
