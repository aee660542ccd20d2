/* Each leaf's rows are a range of one list, in the order that cut.h states. A leaf is searched as
 * soon as it is made, while its rows are in cache. Threads share out the columns of large leaves.
 */
#include "grow/direct.h"

#include "base/random.h"
#include "kernels/kernels.h"
#include "predict/router.h"

enum { PARALLEL_CELLS = 1 << 16, FEW_ROWS = 32, MANY_ROWS = 4096, MOST_COPIED_COLUMNS = 64 };

struct bc_direct {
  bc_arena arena;
  const bc_matrix *matrix;
  bc_direct_settings settings;
  bc_pool *pool;
  bc_shape shape;
  bc_cutter *cutters;
  bc_leaf *leaves, **idle; /* a leaf is only kept while it waits to split */
  int32_t leaves_used, idle_count;
  uint32_t *order, *rows, *spare; /* `order` has every row, by class */
  uint8_t *by_row;                /* see bc_cut_leaf */
  int32_t *starts;                /* by node: its first entry in `rows`, or among those listed */
  int32_t *columns, tree_columns, node_columns;
  uint16_t *classes;        /* by row */
  uint16_t *listed_classes; /* finished leaves' shares, in the order they finished */
  double *listed_shares;
  int32_t listed_count;

  const double *weights;
  bool weighs_one; /* every row of this tree */
  uint64_t seed;
  bc_cut_leaf current;
  double shift; /* its mean less its first target */
  bc_pair *pairs;
  double *row_weights, *class_weights;
  uint16_t *slots, *present; /* `present` lists the current leaf's classes */
  int32_t *class_ends;
  uint64_t *middle_keys;
};

static void order_by_class(bc_direct *direct) {
  const int64_t rows = direct->matrix->row_count;
  int32_t *next = direct->class_ends;
  for (int64_t row = 0; direct->settings.class_count && row < rows; row++)
    next[1 + (direct->classes[row] = (uint16_t)direct->settings.targets[row])]++;
  for (int32_t k = 1; k < direct->settings.class_count; k++) next[k] += next[k - 1];
  for (uint32_t row = 0; row < rows; row++) direct->order[next[direct->classes[row]]++] = row;
}

/* A deep leaf's rows lie far apart, so by columns each of their bins takes a cache line. */
static void copy_by_row(bc_direct *direct) {
  const bc_matrix *matrix = direct->matrix;
  const int64_t width = matrix->column_count;
  for (int64_t first = 0; first < matrix->row_count; first += BC_BLOCK_ROWS)
    for (int64_t c = 0; c < width; c++) {
      const uint8_t *bins = matrix->columns[c].bins;
      for (int64_t row = first; row < BC_MIN(first + BC_BLOCK_ROWS, matrix->row_count); row++)
        direct->by_row[row * width + c] = bins[row];
    }
}

bc_direct *bc_direct_create(const bc_matrix *matrix, const bc_direct_settings *settings,
                            bc_pool *pool) {
  bc_arena first = {0};
  bc_direct *direct = BC_TAKE(&first, bc_direct, 1);
  if (!direct) return NULL;
  *direct = (bc_direct){.arena = first, .matrix = matrix, .settings = *settings, .pool = pool};
  bc_arena *arena = &direct->arena;
  const int64_t rows = matrix->row_count, leaves = settings->growth.max_leaves,
                classes = settings->class_count;
  int32_t most_bins = 0;
  bool has_categories = false, has_sparse = false;
  for (const bc_column *column = matrix->columns; column < matrix->columns + matrix->column_count;
       column++) {
    most_bins = BC_MAX(most_bins, column->bin_count);
    has_categories |= column->categorical;
    has_sparse |= column->rows != NULL;
  }
  bc_shape_take(&direct->shape, arena, &settings->growth, has_categories);
  direct->listed_classes = BC_TAKE(arena, uint16_t, BC_MIN(rows, leaves * classes));
  direct->listed_shares = BC_TAKE(arena, double, BC_MIN(rows, leaves * classes));
  direct->shape.tree.classes = BC_TAKE(arena, uint16_t, BC_MIN(rows, leaves * classes));
  direct->shape.tree.shares = BC_TAKE(arena, double, BC_MIN(rows, leaves * classes));
  direct->cutters = BC_TAKE(arena, bc_cutter, bc_pool_size(pool));
  direct->leaves = BC_TAKE(arena, bc_leaf, leaves);
  direct->idle = BC_TAKE(arena, bc_leaf *, leaves);
  if (!has_sparse && most_bins <= BC_BYTE_BINS && matrix->column_count <= MOST_COPIED_COLUMNS &&
      settings->growth.max_depth > 8 && leaves > 256)
    direct->by_row = BC_TAKE(arena, uint8_t, rows * matrix->column_count);
  const int64_t middle_count =
      settings->middles.values ? settings->middles.starts[matrix->column_count] : 0;
  direct->middle_keys = BC_TAKE(arena, uint64_t, middle_count);
  direct->order = BC_TAKE(arena, uint32_t, rows);
  direct->rows = BC_TAKE(arena, uint32_t, rows);
  direct->spare = BC_TAKE(arena, uint32_t, rows);
  direct->starts = BC_TAKE(arena, int32_t, 2 * leaves);
  direct->columns = BC_TAKE(arena, int32_t, matrix->column_count);
  direct->classes = BC_TAKE(arena, uint16_t, rows);
  direct->pairs = BC_TAKE(arena, bc_pair, rows);
  direct->row_weights = BC_TAKE(arena, double, rows);
  direct->slots = BC_TAKE(arena, uint16_t, rows);
  direct->class_weights = BC_TAKE(arena, double, classes + 1);
  direct->present = BC_TAKE(arena, uint16_t, classes);
  direct->class_ends = BC_TAKE(arena, int32_t, classes + 1);
  for (int w = 0; w < bc_pool_size(pool) && !arena->failed; w++)
    bc_cutter_take(&direct->cutters[w], arena, settings->middles.values ? rows : BC_TINY_LEAF, rows,
                   most_bins, settings->class_count);
  if (arena->failed) {
    bc_direct_destroy(direct);
    return NULL;
  }
  order_by_class(direct);
  if (direct->by_row) copy_by_row(direct);
  for (int64_t i = 0; i < middle_count; i++)
    direct->middle_keys[i] = bc_sort_key(settings->middles.values[i]);
  return direct;
}

void bc_direct_destroy(bc_direct *direct) {
  if (direct) bc_arena_free(&direct->arena);
}

/* These three gather `current`'s rows. */

/* Returns whether their targets differ. */
static bool gather_quantity(bc_direct *direct) {
  bc_cut_leaf *leaf = &direct->current;
  const double *restrict targets = direct->settings.targets, *restrict weights = direct->weights;
  const uint32_t *restrict rows = leaf->rows;
  const int32_t count = leaf->view.count;
  const bool weighs_one = direct->weighs_one;
  bc_pair *restrict pairs = direct->pairs, sums = {0};
  const double first = targets[rows[0]];
  uint64_t differ = 0;
  for (int32_t i = 0; i < count; i++) {
    const double deviation = targets[rows[i]] - first;
    differ |= bc_double_bits(deviation) << 1;
    sums += pairs[i] = (bc_pair){deviation, 1} * (weighs_one ? 1 : weights[rows[i]]);
  }
  leaf->view.weight = sums[1];
  leaf->mean = first + (direct->shift = sums[0] / sums[1]);
  return differ;
}

/* Few rows have short runs, so this has no loop over each. Returns how many classes they have. */
static int32_t gather_few_classes(bc_direct *direct) {
  const uint32_t *restrict rows = direct->current.rows;
  const uint16_t *restrict classes = direct->classes;
  const double *restrict weights = direct->weighs_one ? NULL : direct->weights;
  double *restrict row_weights = direct->row_weights, sums[FEW_ROWS], sum = 0;
  uint16_t *restrict slots = direct->slots, last = classes[rows[0]];
  const int32_t count = direct->current.view.count;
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
    const int32_t end = direct->class_ends[slot] = __builtin_ctzll(ends);
    direct->present[slot] = classes[rows[end - 1]];
    direct->class_weights[slot] = sums[end - 1];
  }
  return slot;
}

/* Where the rows of the class at `begin` end. */
BC_INLINE int32_t run_end(const bc_direct *direct, int32_t begin) {
  enum { LEAP = 8 };
  const uint32_t *rows = direct->current.rows;
  const uint16_t *classes = direct->classes, own = classes[rows[begin]];
  const int32_t last = direct->current.view.count - 1;
  for (int32_t leap = LEAP * LEAP * LEAP; leap > 1; leap /= LEAP)
    while (leap <= last - begin && classes[rows[begin + leap]] == own) begin += leap;
  int32_t end = begin + 1;
  for (int32_t i = 1; i < LEAP; i++)
    end += (i <= last - begin) & (classes[rows[begin + BC_MIN(i, last - begin)]] == own);
  return end;
}

static int32_t gather_class_runs(bc_direct *direct) {
  enum { SUMS = 4 }; /* so that neighbouring rows do not wait in turn */
  const uint32_t *restrict rows = direct->current.rows;
  const double *restrict weights = direct->weights;
  double *restrict row_weights = direct->row_weights;
  int32_t slot = 0;
  for (int32_t begin = 0, count = direct->current.view.count; begin < count; slot++) {
    direct->present[slot] = direct->classes[rows[begin]];
    const int32_t end = direct->class_ends[slot] = run_end(direct, begin);
    double sums[SUMS] = {direct->weighs_one ? end - begin : 0};
    for (; !direct->weighs_one && begin + SUMS <= end; begin += SUMS)
      for (int j = 0; j < SUMS; j++) sums[j] += row_weights[begin + j] = weights[rows[begin + j]];
    for (; !direct->weighs_one && begin < end; begin++)
      sums[0] += row_weights[begin] = weights[rows[begin]];
    direct->class_weights[slot] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    begin = end;
  }
  return slot;
}

/* Returns whether their classes differ. */
static bool gather_classes(bc_direct *direct) {
  bc_leaf_view *view = &direct->current.view;
  const int32_t count =
      view->count <= FEW_ROWS ? gather_few_classes(direct) : gather_class_runs(direct);
  view->weight = 0;
  for (int32_t k = 0; k < count; k++) view->weight += direct->class_weights[k];
  direct->class_weights[count] = 0;
  view->class_count = count;
  direct->current.mean = count == 1 ? direct->present[0] : direct->class_weights[1] / view->weight;
  return count > 1;
}

/* Fills in what gather_class_runs left out, since many leaves need none of it. */
static void spread_runs(bc_direct *direct, int32_t begin, int32_t slot) {
  const int32_t end = direct->class_ends[slot];
  for (int32_t i = begin; direct->weighs_one && i < end; i++) direct->row_weights[i] = 1;
  for (int32_t i = begin; i < end; i++) direct->slots[i] = (uint16_t)slot;
}

/* Makes the gathered rows ready to be searched. */
static void choose_form(bc_direct *direct) {
  bc_cut_leaf *leaf = &direct->current;
  bc_leaf_view *view = &leaf->view;
  bc_pair *restrict pairs = direct->pairs;
  const bc_pair shift = {direct->shift, 0};
  for (int32_t i = 0, count = view->class_count ? 0 : view->count; i < count; i++)
    pairs[i] -= shift * pairs[i][1];
  leaf->by_counts = leaf->middles.values && direct->weighs_one && view->class_count &&
                    view->count > 4 * view->class_count;
  for (int32_t k = 0; view->count > FEW_ROWS && !leaf->by_counts && k < view->class_count; k++)
    spread_runs(direct, k ? direct->class_ends[k - 1] : 0, k);
  /* A large leaf of two classes is quicker to tally as it is: one sum a row, not two. */
  if (view->class_count == 2 && !leaf->by_counts &&
      (leaf->middles.values || view->count < MANY_ROWS)) {
    const double *restrict weights = direct->row_weights, mean = leaf->mean;
    for (int32_t i = 0, count = view->count, second = direct->class_ends[0]; i < count; i++)
      pairs[i] = (bc_pair){i < second ? -mean : 1 - mean, 1} * weights[i];
    view->class_count = 0;
  }
  leaf->gain_factor = view->weight * (leaf->impurity == BC_GINI && !view->class_count ? 2 : 1);
  /* Rounding can leave a sliver of weight on a side that has almost none. */
  view->least_weight = BC_MAX(direct->settings.criterion.min_hessian, view->weight * 0x1p-46);
}

static void try_columns(void *context, int64_t begin, int64_t end, int worker) {
  const bc_direct *direct = context;
  const bc_cut_leaf *leaf = &direct->current;
  if (leaf->view.count == 2 && bc_try_parting(&direct->cutters[worker], leaf, (int32_t)begin))
    return;
  const bool is_tiny = leaf->view.count <= BC_TINY_LEAF && leaf->impurity != BC_ERROR;
  (leaf->middles.values ? bc_try_random_cuts
   : is_tiny ? bc_try_every_cut
             : bc_try_best_cuts)(&direct->cutters[worker], leaf, (int32_t)begin, (int32_t)end);
}

/* Fisher and Yates's shuffle, of as many of the first `among` columns as are needed. */
static void draw_columns(bc_direct *direct, uint64_t seed, int32_t begin, int32_t end,
                         int32_t among) {
  for (int32_t at = begin; at < end; at++) {
    int32_t other = at + (int32_t)bc_random_below(seed, (uint64_t)at, (uint32_t)(among - at));
    int32_t column = direct->columns[other];
    direct->columns[other] = direct->columns[at];
    direct->columns[at] = column;
  }
}

static void try_drawn_columns(bc_direct *direct, int32_t count) {
  const bool is_large = (int64_t)direct->current.view.count * count >= PARALLEL_CELLS;
  const int workers = is_large ? bc_pool_size(direct->pool) : 1;
  bc_cutter *best = direct->cutters;
  for (int w = 0; w < workers; w++) {
    /* With no least gain, a split that gains nothing is taken too: the next may gain much. */
    best[w].best.gain =
        direct->settings.criterion.min_gain ? direct->settings.criterion.min_gain : -1;
    best[w].best.column = best[w].best_draw = -1;
    best[w].varies = false;
  }
  if (workers == 1) {
    try_columns(direct, 0, count, 0);
    return;
  }
  bc_pool_run(direct->pool, count, bc_divide_up(count, workers), try_columns, direct);
  for (const bc_cutter *other = best + 1; other < best + workers; other++) {
    best->varies |= other->varies;
    if (other->best.column >= 0 && bc_cut_beats(other->best.gain, other->best_draw, best))
      best->best = other->best, best->best_draw = other->best_draw;
  }
}

/* Columns are drawn past the leaf's share until one varies, or the tree would stop short.
 * Two rows need no more than that one, as every split of them is the same. */
static bool find_split(bc_direct *direct, bc_leaf *leaf) {
  const uint64_t seed = bc_random(direct->seed, (uint64_t)leaf->node);
  const int32_t count = direct->current.view.count == 2 ? 1 : direct->node_columns;
  direct->current.seed = bc_random(seed, (uint64_t)BC_STREAM_NODE_CUTS);
  if (direct->settings.random_ties) draw_columns(direct, seed, 0, count, direct->tree_columns);
  try_drawn_columns(direct, count);
  for (int32_t draw = count; !direct->cutters->varies && draw < direct->tree_columns; draw++) {
    if (direct->settings.random_ties)
      draw_columns(direct, seed, draw, draw + 1, direct->tree_columns);
    try_columns(direct, draw, draw + 1, 0);
  }
  leaf->split = direct->cutters->best;
  return leaf->split.column >= 0;
}

static void point_at(bc_direct *direct, int32_t node) {
  bc_cut_leaf *leaf = &direct->current;
  leaf->rows = direct->rows + direct->starts[node];
  leaf->view.count = (int32_t)direct->shape.tree.nodes[node].rows;
  leaf->view.class_count = 0;
  leaf->by_row = leaf->view.count < direct->matrix->row_count / 8 ? direct->by_row : NULL;
  leaf->row_stride = leaf->by_row ? (size_t)direct->matrix->column_count : 1;
}

/* Lists the shares of the classes just gathered. The node's rows are not needed after that. */
static void list_shares(bc_direct *direct, int32_t index, int32_t end) {
  const double *weights = direct->class_weights;
  bc_node *node = &direct->shape.tree.nodes[index];
  int32_t first = 0;
  if (direct->settings.votes) {
    for (int32_t k = 1; k < end; k++)
      if (weights[k] > weights[first] ||
          (weights[k] == weights[first] && direct->present[k] < direct->present[first]))
        first = k;
    end = first + 1;
  }
  node->last_left = (uint16_t)(end - first);
  direct->starts[index] = direct->listed_count;
  for (int32_t k = first; k < end; k++) {
    direct->listed_classes[direct->listed_count] = direct->present[k];
    direct->listed_shares[direct->listed_count++] =
        direct->settings.votes ? 1 : weights[k] / node->hessian;
  }
}

/* Puts a leaf's shares in the tree's lists, which are in the order of nodes. */
static void move_shares(bc_direct *direct, int32_t index) {
  bc_tree *tree = &direct->shape.tree;
  if (!tree->nodes[index].last_left) { /* it was still waiting to split */
    point_at(direct, index);
    gather_classes(direct);
    list_shares(direct, index, direct->current.view.class_count);
  }
  for (int32_t k = 0, from = direct->starts[index]; k < tree->nodes[index].last_left; k++) {
    tree->classes[tree->share_count] = direct->listed_classes[from + k];
    tree->shares[tree->share_count++] = direct->listed_shares[from + k];
  }
}

/* Fills in the leaf's node, and puts the leaf on the frontier or away. */
static void open_leaf(bc_direct *direct, bc_leaf *leaf, int32_t start, int32_t count) {
  const int32_t class_count = direct->settings.class_count;
  bc_node *node = &direct->shape.tree.nodes[leaf->node];
  direct->starts[leaf->node] = start;
  node->rows = count;
  point_at(direct, leaf->node);
  const bool differ = class_count ? gather_classes(direct) : gather_quantity(direct);
  const int32_t present = class_count > 2 ? direct->current.view.class_count : 0;
  node->value = class_count > 2 ? 0 : direct->current.mean;
  node->hessian = direct->current.view.weight;
  leaf->total = (bc_sums){0, node->hessian, count};
  if (differ && bc_shape_can_split(&direct->shape, &direct->settings.criterion, leaf)) {
    choose_form(direct);
    if (find_split(direct, leaf)) {
      bc_frontier_push(&direct->shape.frontier, leaf);
      return;
    }
  }
  if (present) list_shares(direct, leaf->node, present);
  direct->idle[direct->idle_count++] = leaf;
}

static bc_leaf *take_leaf(bc_direct *direct) {
  return direct->idle_count ? direct->idle[--direct->idle_count]
                            : &direct->leaves[direct->leaves_used++];
}

/* Puts the rows of `current` that go left first, in order, and returns how many they are. */
static int32_t part_rows(bc_direct *direct, const bc_node *node, const uint16_t *levels,
                         uint32_t *rows) {
  const bc_cut_leaf *leaf = &direct->current;
  const bc_column *column = &leaf->columns[node->feature];
  const uint8_t *restrict bytes = bc_leaf_bytes(leaf, node->feature);
  const int32_t count = leaf->view.count;
  const size_t stride = leaf->row_stride;
  int32_t lefts = 0;
  if (bytes && count <= FEW_ROWS && !column->categorical) {
    /* As in route.inc, missing values wrap to the top if they go right. */
    const unsigned wrap = !node->missing_left, limit = node->last_left - wrap;
    uint64_t bits = 0;
    for (int32_t i = 0; i < count; i++)
      bits |= (uint64_t)(bytes[rows[i] * stride] - wrap <= limit) << i;
    uint32_t *restrict spare = direct->spare;
    for (int32_t i = 0; i < count; i++, lefts += bits & 1, bits >>= 1)
      rows[lefts] = spare[i - lefts] = rows[i];
  } else {
    const bc_test test = bc_make_test(node, levels, column);
    uint8_t *restrict bins = (uint8_t *)direct->cutters->bins;
    const int32_t plain_count = bytes ? count : 0;
    if (!bytes) bc_gather_runs(column, rows, count, bins);
#pragma GCC unroll 4
    for (int32_t i = 0; i < plain_count; i++) {
      uint8_t bin = bytes[rows[i] * stride];
      __asm__("" : "+r"(bin)); /* inserting into vector lanes is slower than storing each */
      bins[i] = bin;
    }
    lefts = bc_kernels->split_rows(&test, bins, rows, count, rows, direct->spare);
  }
  memcpy(rows + lefts, direct->spare, (size_t)(count - lefts) * sizeof *rows);
  return lefts;
}

static void split_leaf(bc_direct *direct, bc_leaf *leaf) {
  const int32_t start = direct->starts[leaf->node];
  point_at(direct, leaf->node);
  bc_leaf *right = take_leaf(direct);
  bc_node *node = bc_shape_split(&direct->shape, leaf, right);
  const int32_t count = (int32_t)node->rows;
  const int32_t lefts = part_rows(direct, node, leaf->split.levels, direct->rows + start);
  if (!leaf->split.saw_missing) node->missing_left = 2 * (int64_t)lefts > count;
  open_leaf(direct, right, start + lefts, count - lefts);
  open_leaf(direct, leaf, start, lefts);
}

static void finish_nodes(bc_direct *direct) {
  const int32_t class_count = direct->settings.class_count;
  bc_tree *tree = &direct->shape.tree;
  tree->share_count = 0;
  for (int32_t index = 0; index < tree->node_count; index++) {
    bc_node *node = &tree->nodes[index];
    if (class_count == 2) node->value = bc_within((bc_bounds){0, 1}, node->value);
    if (node->feature >= 0) {
      /* No prediction uses it, and its lower digits would be a fifth of a saved forest. */
      node->gain = bc_bits_double(bc_double_bits(node->gain) & ~UINT64_C(0xffffffff));
    } else if (class_count > 2) {
      move_shares(direct, index);
    } else if (class_count && direct->settings.votes) {
      node->value = node->value > 0.5;
    }
  }
}

/* Lists the rows that have weight, and returns how many there are. */
static int32_t list_rows(bc_direct *direct) {
  const int64_t row_count = direct->matrix->row_count;
  const double *restrict weights = direct->weights;
  uint64_t other_bits = 0, zeros = 0;
  for (int64_t row = 0; row < row_count; row++) { /* in bits, so that it vectorises */
    const uint64_t bits = bc_double_bits(weights[row]), is_zero = (bits | (bits - 1)) >> 63;
    zeros += is_zero;
    other_bits |= (bits ^ bc_double_bits(1)) & (is_zero - 1);
  }
  direct->weighs_one = !other_bits;
  if (!zeros) {
    memcpy(direct->rows, direct->order, (size_t)row_count * sizeof *direct->rows);
    return (int32_t)row_count;
  }
  uint8_t *restrict kept = (uint8_t *)direct->cutters->bins;
  for (int64_t i = 0; i < row_count; i++) kept[i] = weights[direct->order[i]] > 0;
  const bc_test is_kept = {.missing_left = true, .level_count = -1};
  return (int32_t)row_count - bc_kernels->split_rows(&is_kept, kept, direct->order,
                                                     (int32_t)row_count, direct->spare,
                                                     direct->rows);
}

static int32_t share_of(double share, int32_t count) {
  return BC_MAX(1, (int32_t)(share * count + 0.5));
}

const bc_tree *bc_direct_fit(bc_direct *direct, const double *weights, uint64_t seed) {
  const bc_growth *growth = &direct->settings.growth;
  const int32_t column_count = direct->matrix->column_count;
  direct->weights = weights;
  direct->seed = bc_random(seed, BC_STREAM_NODE_COLUMNS);
  direct->current =
      (bc_cut_leaf){.view = {.pairs = (double *)direct->pairs,
                             .weights = direct->row_weights,
                             .slots = direct->slots,
                             .class_weights = direct->class_weights,
                             .least_rows = (int32_t)direct->settings.criterion.min_rows},
                    .class_ends = direct->class_ends,
                    .columns = direct->matrix->columns,
                    .drawn = direct->columns,
                    .impurity = direct->settings.impurity,
                    .middles = direct->settings.middles,
                    .middle_keys = direct->middle_keys};
  direct->tree_columns = share_of(growth->tree_feature_share, column_count);
  direct->node_columns = share_of(growth->node_feature_share, direct->tree_columns);
  for (int32_t column = 0; column < column_count; column++) direct->columns[column] = column;
  if (direct->tree_columns < column_count)
    draw_columns(direct, bc_random(seed, BC_STREAM_TREE_COLUMNS), 0, direct->tree_columns,
                 column_count);
  const int32_t count = list_rows(direct);

  bc_shape_reset(&direct->shape);
  direct->leaves_used = direct->idle_count = direct->listed_count = 0;
  bc_leaf *leaf = take_leaf(direct);
  *leaf = (bc_leaf){0};
  if (count) open_leaf(direct, leaf, 0, count);
  while ((leaf = bc_shape_next(&direct->shape))) split_leaf(direct, leaf);
  if (count) finish_nodes(direct);
  return &direct->shape.tree;
}
