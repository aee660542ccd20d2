/* Each leaf's rows are a range of one list, in ascending order. A leaf is searched as soon as it is
 * made, while its rows are in cache. Threads share out the columns of large leaves. */
#include "grow/direct.h"

#include "base/random.h"
#include "grow/shards.h"
#include "predict/router.h"

enum { PARALLEL_CELLS = 1 << 16, CLASS_COPIES = 4 };

struct bc_direct {
  bc_arena arena;
  const bc_matrix *matrix;
  bc_direct_settings settings;
  bc_pool *pool;
  bc_shape shape;
  bc_cutter *cutters;
  bc_leaf *leaves, **idle; /* a leaf is only kept while it waits to split */
  int32_t leaves_used, idle_count;
  uint32_t *rows, *spare;
  int32_t *starts; /* by node: its first entry in `rows`, or among those listed */
  int32_t *columns, tree_columns, node_columns;
  uint16_t *classes;        /* by row */
  uint16_t *listed_classes; /* finished leaves' shares, in the order they finished */
  double *listed_shares;
  int32_t listed_count;

  const double *weights;
  uint64_t seed;
  bc_cut_leaf current;
  double shift; /* its mean less its first target */
  bc_pair *pairs;
  double *row_weights, *class_weights;
  double *class_copies; /* neighbouring rows add to separate ones, so they do not wait in turn */
  uint16_t *slots, *present; /* `present` lists the current leaf's classes */
  int32_t *places;           /* by class: its place in `present` plus one, or 0 */
};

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
  bool has_categories = false;
  for (const bc_column *column = matrix->columns; column < matrix->columns + matrix->column_count;
       column++) {
    most_bins = BC_MAX(most_bins, column->bin_count);
    has_categories |= column->categorical;
  }
  bc_shape_take(&direct->shape, arena, &settings->growth, has_categories);
  direct->listed_classes = BC_TAKE(arena, uint16_t, BC_MIN(rows, leaves * classes));
  direct->listed_shares = BC_TAKE(arena, double, BC_MIN(rows, leaves * classes));
  direct->shape.tree.classes = BC_TAKE(arena, uint16_t, BC_MIN(rows, leaves * classes));
  direct->shape.tree.shares = BC_TAKE(arena, double, BC_MIN(rows, leaves * classes));
  direct->cutters = BC_TAKE(arena, bc_cutter, bc_pool_size(pool));
  direct->leaves = BC_TAKE(arena, bc_leaf, leaves);
  direct->idle = BC_TAKE(arena, bc_leaf *, leaves);
  direct->rows = BC_TAKE(arena, uint32_t, rows);
  direct->spare = BC_TAKE(arena, uint32_t, rows);
  direct->starts = BC_TAKE(arena, int32_t, 2 * leaves);
  direct->columns = BC_TAKE(arena, int32_t, matrix->column_count);
  direct->classes = BC_TAKE(arena, uint16_t, rows);
  direct->pairs = BC_TAKE(arena, bc_pair, rows);
  direct->row_weights = BC_TAKE(arena, double, rows);
  direct->slots = BC_TAKE(arena, uint16_t, rows);
  direct->class_weights = BC_TAKE(arena, double, classes);
  direct->class_copies = BC_TAKE(arena, double, classes *CLASS_COPIES);
  direct->present = BC_TAKE(arena, uint16_t, classes);
  direct->places = BC_TAKE(arena, int32_t, classes);
  for (int w = 0; w < bc_pool_size(pool) && !arena->failed; w++)
    bc_cutter_take(&direct->cutters[w], arena, settings->middles.values ? rows : BC_TINY_LEAF, rows,
                   most_bins, settings->class_count);
  if (arena->failed) {
    bc_direct_destroy(direct);
    return NULL;
  }
  for (int64_t row = 0; classes && row < rows; row++)
    direct->classes[row] = (uint16_t)settings->targets[row];
  return direct;
}

void bc_direct_destroy(bc_direct *direct) {
  if (direct) bc_arena_free(&direct->arena);
}

/* These two gather `current`'s rows, and return whether their targets differ. */

BC_INLINE bool gather_quantity(bc_direct *direct, bool from_classes) {
  bc_cut_leaf *leaf = &direct->current;
  const double *restrict targets = direct->settings.targets, *restrict weights = direct->weights;
  const uint16_t *restrict classes = direct->classes;
  const uint32_t *restrict rows = leaf->rows;
  const int32_t count = leaf->view.count;
  bc_pair *restrict pairs = direct->pairs, sums = {0};
  const double first = from_classes ? classes[rows[0]] : targets[rows[0]];
  uint64_t differ = 0;
  for (int32_t i = 0; i < count; i++) {
    const double deviation = (from_classes ? classes[rows[i]] : targets[rows[i]]) - first;
    differ |= bc_double_bits(deviation) << 1;
    sums += pairs[i] = (bc_pair){deviation, 1} * weights[rows[i]];
  }
  leaf->view.weight = sums[1];
  leaf->mean = first + (direct->shift = sums[0] / sums[1]);
  return differ;
}

static bool gather_classes(bc_direct *direct) {
  bc_leaf_view *view = &direct->current.view;
  const uint32_t *restrict rows = direct->current.rows;
  const uint16_t *restrict classes = direct->classes;
  const double *restrict weights = direct->weights;
  uint16_t *restrict slots = direct->slots, *restrict present = direct->present;
  double *restrict copies = direct->class_copies, *restrict row_weights = direct->row_weights;
  int32_t *restrict places = direct->places, count = 0;
  for (int32_t i = 0, rows_count = view->count; i < rows_count; i++) {
    const uint16_t own = classes[rows[i]];
    if (!places[own]) {
      present[count] = own;
      places[own] = ++count;
    }
    const size_t slot = slots[i] = (uint16_t)(places[own] - 1);
    copies[slot * CLASS_COPIES + (size_t)i % CLASS_COPIES] += row_weights[i] = weights[rows[i]];
  }
  view->weight = 0;
  for (int32_t k = 0; k < count; k++, copies += CLASS_COPIES) {
    places[direct->present[k]] = 0;
    view->weight += direct->class_weights[k] = (copies[0] + copies[1]) + (copies[2] + copies[3]);
    memset(copies, 0, CLASS_COPIES * sizeof *copies);
  }
  direct->class_weights[count] = 0;
  view->class_count = count;
  return count > 1;
}

/* Makes the gathered rows ready to be searched. */
static void choose_form(bc_direct *direct) {
  bc_cut_leaf *leaf = &direct->current;
  bc_leaf_view *view = &leaf->view;
  bc_pair *restrict pairs = direct->pairs;
  const bc_pair shift = {direct->shift, 0};
  for (int32_t i = 0, count = view->class_count ? 0 : view->count; i < count; i++)
    pairs[i] -= shift * pairs[i][1];
  if (view->class_count == 2) {
    leaf->mean = direct->class_weights[1] / view->weight;
    for (int32_t i = 0; i < view->count; i++)
      pairs[i] = (bc_pair){direct->slots[i] - leaf->mean, 1} * direct->row_weights[i];
    view->class_count = 0;
  }
  leaf->gain_factor = view->weight * (leaf->impurity == BC_GINI && !view->class_count ? 2 : 1);
  /* Rounding can leave a sliver of weight on a side that has almost none. */
  view->least_weight = BC_MAX(direct->settings.criterion.min_hessian, view->weight * 0x1p-46);
}

static void try_columns(void *context, int64_t begin, int64_t end, int worker) {
  const bc_direct *direct = context;
  const bc_cut_leaf *leaf = &direct->current;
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
  const int64_t tasks = bc_round_up(bc_divide_up(count, BC_TALLIED_TOGETHER), workers);
  bc_pool_run(direct->pool, count, bc_divide_up(count, tasks), try_columns, direct);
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
  direct->current.rows = direct->rows + direct->starts[node];
  direct->current.view.count = (int32_t)direct->shape.tree.nodes[node].rows;
  direct->current.view.class_count = 0;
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
  const bool differ = class_count > 2 ? gather_classes(direct)
                      : class_count   ? gather_quantity(direct, true)
                                      : gather_quantity(direct, false);
  const int32_t present = direct->current.view.class_count;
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

static void split_leaf(bc_direct *direct, bc_leaf *leaf) {
  const int32_t start = direct->starts[leaf->node];
  const bc_column *column = &direct->matrix->columns[leaf->split.column];
  bc_leaf *right = take_leaf(direct);
  bc_node *node = bc_shape_split(&direct->shape, leaf, right);
  const int32_t count = (int32_t)node->rows;
  const bc_test test = bc_make_test(node, leaf->split.levels, column);
  const int32_t lefts =
      bc_split_row_list(column, &test, direct->rows + start, count, direct->spare);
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
                    .columns = direct->matrix->columns,
                    .drawn = direct->columns,
                    .impurity = direct->settings.impurity,
                    .middles = direct->settings.middles};
  direct->tree_columns = share_of(growth->tree_feature_share, column_count);
  direct->node_columns = share_of(growth->node_feature_share, direct->tree_columns);
  for (int32_t column = 0; column < column_count; column++) direct->columns[column] = column;
  if (direct->tree_columns < column_count)
    draw_columns(direct, bc_random(seed, BC_STREAM_TREE_COLUMNS), 0, direct->tree_columns,
                 column_count);
  int32_t count = 0;
  for (uint32_t row = 0; row < direct->matrix->row_count; row++) {
    direct->rows[count] = row;
    count += weights[row] > 0;
  }

  bc_shape_reset(&direct->shape);
  direct->leaves_used = direct->idle_count = direct->listed_count = 0;
  bc_leaf *leaf = take_leaf(direct);
  *leaf = (bc_leaf){0};
  if (count) open_leaf(direct, leaf, 0, count);
  while ((leaf = bc_shape_next(&direct->shape))) split_leaf(direct, leaf);
  if (count) finish_nodes(direct);
  return &direct->shape.tree;
}
