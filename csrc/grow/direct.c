/* Each leaf's rows are a range of one list, in ascending order. A leaf is searched as soon as it is
 * made, while its rows are in cache. Threads share out the columns of large leaves. */
#include "grow/direct.h"

#include <math.h>

#include "base/random.h"
#include "grow/shards.h"
#include "predict/router.h"

enum { PARALLEL_CELLS = 1 << 16 };

typedef struct {
  _Alignas(BC_CACHE_LINE) bc_tally tally;
  bc_split best;
  int32_t best_draw;
  bool varies;
} direct_worker;

struct bc_direct {
  bc_arena arena;
  const bc_matrix *matrix;
  bc_direct_settings settings;
  bc_pool *pool;
  int32_t most_bins;
  bc_shape shape;
  direct_worker *workers;
  bc_leaf *leaves, **idle; /* a leaf is only kept while it waits to split */
  int32_t leaves_used, idle_count;
  uint32_t *rows, *spare;
  int32_t *starts; /* by node: its first entry in `rows` */
  int32_t *columns, tree_columns, node_columns;
  uint16_t *classes; /* by row */

  const double *weights;
  uint64_t seed;
  bc_tally_rows current;
  bc_pair *pairs;
  double *row_weights, *class_weights;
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
  bool has_categories = false;
  for (const bc_column *column = matrix->columns; column < matrix->columns + matrix->column_count;
       column++) {
    direct->most_bins = BC_MAX(direct->most_bins, column->bin_count);
    has_categories |= column->categorical;
  }
  bc_shape_take(&direct->shape, arena, &settings->growth, has_categories);
  direct->shape.tree.classes = BC_TAKE(arena, uint16_t, BC_MIN(rows, leaves * classes));
  direct->shape.tree.shares = BC_TAKE(arena, double, BC_MIN(rows, leaves * classes));
  direct->workers = BC_TAKE(arena, direct_worker, bc_pool_size(pool));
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
  direct->present = BC_TAKE(arena, uint16_t, classes);
  direct->places = BC_TAKE(arena, int32_t, classes);
  for (int w = 0; w < bc_pool_size(pool) && !arena->failed; w++) {
    direct->workers[w].tally = (bc_tally){settings->criterion, settings->impurity};
    bc_tally_take(&direct->workers[w].tally, arena, rows, direct->most_bins, settings->class_count);
  }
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

BC_INLINE bool gather_quantity(bc_direct *direct, bool from_classes, double *mean) {
  bc_tally_rows *leaf = &direct->current;
  const double *targets = direct->settings.targets;
  bc_pair *restrict pairs = direct->pairs, sums = {0};
  const double first = targets[leaf->rows[0]];
  bool differ = false;
  for (int32_t i = 0; i < leaf->count; i++) {
    const uint32_t row = leaf->rows[i];
    const double deviation = (from_classes ? direct->classes[row] : targets[row]) - first,
                 weight = direct->weights[row];
    differ |= deviation != 0;
    sums += pairs[i] = (bc_pair){deviation * weight, weight};
  }
  leaf->weight = sums[1];
  *mean = first + sums[0] / sums[1];
  const bc_pair shift = {sums[0] / sums[1], 0};
  for (int32_t i = 0; differ && i < leaf->count; i++) pairs[i] -= shift * pairs[i][1];
  return differ;
}

static bool gather_classes(bc_direct *direct) {
  bc_tally_rows *leaf = &direct->current;
  int32_t count = 0;
  for (int32_t i = 0; i < leaf->count; i++) {
    const uint16_t own = direct->classes[leaf->rows[i]];
    if (!direct->places[own]) {
      direct->present[count] = own;
      direct->class_weights[count] = 0;
      direct->places[own] = ++count;
    }
    direct->slots[i] = (uint16_t)(direct->places[own] - 1);
    direct->class_weights[direct->slots[i]] += direct->row_weights[i] =
        direct->weights[leaf->rows[i]];
  }
  leaf->weight = 0;
  for (int32_t k = 0; k < count; k++) {
    direct->places[direct->present[k]] = 0;
    leaf->weight += direct->class_weights[k];
  }
  leaf->class_count = count;
  return count > 1;
}

static void choose_form(bc_direct *direct) {
  bc_tally_rows *leaf = &direct->current;
  const bool is_gini = direct->settings.impurity == BC_GINI;
  if (leaf->class_count == 2 && is_gini) {
    const double second = direct->class_weights[1] / leaf->weight;
    for (int32_t i = 0; i < leaf->count; i++)
      direct->pairs[i] = (bc_pair){direct->slots[i] - second, 1} * direct->row_weights[i];
    leaf->class_count = 0;
  }
  leaf->gain_factor = leaf->weight * (is_gini && !leaf->class_count ? 2 : 1);
  const bool fits = (int64_t)direct->most_bins * leaf->class_count <= BC_COPIED_CELLS;
  leaf->copies = leaf->count >= BC_COPIED_ROWS && fits ? BC_TALLY_COPIES : 1;
  for (int32_t i = 0; leaf->copies > 1 && leaf->class_count && i < leaf->count; i++)
    direct->slots[i] += (uint16_t)(i % BC_TALLY_COPIES * leaf->class_count);
}

static void try_columns(void *context, int64_t begin, int64_t end, int w) {
  const bc_direct *direct = context;
  direct_worker *worker = &direct->workers[w];
  const uint64_t seed = bc_random(
      direct->seed, (uint64_t)direct->shape.tree.node_count << 32 | direct->current.rows[0]);
  for (int32_t draw = (int32_t)begin; draw < end; draw++) {
    const int32_t number = direct->columns[draw];
    const bc_column *column = &direct->matrix->columns[number];
    /* A thread that steals goes back to earlier draws, which win ties. */
    const double held = worker->best.gain;
    if (draw < worker->best_draw) worker->best.gain = nextafter(held, -INFINITY);
    worker->varies |=
        direct->settings.random_cuts
            ? bc_try_random_cut(&worker->tally, &direct->current, column, number, seed,
                                &worker->best)
            : bc_try_best_cut(&worker->tally, &direct->current, column, number, &worker->best);
    if (worker->best.column == number)
      worker->best_draw = draw;
    else
      worker->best.gain = held;
  }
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

/* Columns are drawn past the leaf's share until one varies, or the tree would stop short. */
static bool find_split(bc_direct *direct, bc_leaf *leaf) {
  const uint64_t seed =
      bc_random(bc_random(direct->seed, BC_STREAM_NODE_COLUMNS), (uint64_t)leaf->node);
  const bool is_large = (int64_t)direct->current.count * direct->node_columns >= PARALLEL_CELLS;
  bc_pool *pool = is_large ? direct->pool : NULL;
  const int workers = bc_pool_size(pool);
  direct_worker *best = direct->workers;
  for (int w = 0; w < workers; w++) {
    /* With no least gain, a split that gains nothing is taken too: the next may gain much. */
    best[w].best.gain =
        direct->settings.criterion.min_gain ? direct->settings.criterion.min_gain : -1;
    best[w].best.column = best[w].best_draw = -1;
    best[w].varies = false;
  }
  if (direct->settings.random_ties)
    draw_columns(direct, seed, 0, direct->node_columns, direct->tree_columns);
  if (pool)
    bc_pool_run(pool, direct->node_columns, 1, try_columns, direct);
  else
    try_columns(direct, 0, direct->node_columns, 0);
  for (const direct_worker *other = best + 1; other < best + workers; other++) {
    best->varies |= other->varies;
    if (other->best.gain > best->best.gain ||
        (other->best.gain == best->best.gain && other->best_draw < best->best_draw))
      best->best = other->best, best->best_draw = other->best_draw;
  }
  for (int32_t draw = direct->node_columns; !best->varies && draw < direct->tree_columns; draw++) {
    draw_columns(direct, seed, draw, draw + 1, direct->tree_columns);
    try_columns(direct, draw, draw + 1, 0);
  }
  leaf->split = best->best;
  return leaf->split.column >= 0;
}

static void point_at(bc_direct *direct, int32_t node) {
  direct->current.rows = direct->rows + direct->starts[node];
  direct->current.count = (int32_t)direct->shape.tree.nodes[node].rows;
  direct->current.class_count = 0;
}

/* Fills in the leaf's node, and puts the leaf on the frontier or away. */
static void open_leaf(bc_direct *direct, bc_leaf *leaf, int32_t start, int32_t count) {
  const int32_t class_count = direct->settings.class_count;
  bc_node *node = &direct->shape.tree.nodes[leaf->node];
  direct->starts[leaf->node] = start;
  node->rows = count;
  point_at(direct, leaf->node);
  const bool may_split = leaf->depth < direct->shape.growth.max_depth;
  bool differ;
  if (!class_count)
    differ = gather_quantity(direct, false, &node->value);
  else if (class_count > 2)
    differ = gather_classes(direct);
  else if ((differ = gather_quantity(direct, true, &node->value)) && may_split &&
           direct->settings.impurity == BC_ERROR)
    gather_classes(direct);
  node->hessian = direct->current.weight;
  leaf->total = (bc_sums){0, node->hessian, count};
  if (differ && bc_shape_can_split(&direct->shape, &direct->settings.criterion, leaf)) {
    choose_form(direct);
    if (find_split(direct, leaf)) {
      bc_frontier_push(&direct->shape.frontier, leaf);
      return;
    }
  }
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

static void list_shares(bc_direct *direct, int32_t index) {
  bc_tree *tree = &direct->shape.tree;
  point_at(direct, index);
  gather_classes(direct);
  int32_t first = 0, end = direct->current.class_count;
  if (direct->settings.votes) {
    for (int32_t k = 1; k < end; k++)
      if (direct->class_weights[k] > direct->class_weights[first] ||
          (direct->class_weights[k] == direct->class_weights[first] &&
           direct->present[k] < direct->present[first]))
        first = k;
    end = first + 1;
  }
  tree->nodes[index].last_left = (uint16_t)(end - first);
  for (int32_t k = first; k < end; k++) {
    tree->classes[tree->share_count] = direct->present[k];
    tree->shares[tree->share_count++] =
        direct->settings.votes ? 1 : direct->class_weights[k] / direct->current.weight;
  }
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
      list_shares(direct, index);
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
  direct->seed = seed;
  direct->current = (bc_tally_rows){.pairs = direct->pairs,
                                    .weights = direct->row_weights,
                                    .slots = direct->slots,
                                    .class_weights = direct->class_weights};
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
  direct->leaves_used = direct->idle_count = 0;
  bc_leaf *leaf = take_leaf(direct);
  *leaf = (bc_leaf){0};
  if (count) open_leaf(direct, leaf, 0, count);
  while ((leaf = bc_shape_next(&direct->shape))) split_leaf(direct, leaf);
  if (count) finish_nodes(direct);
  return &direct->shape.tree;
}
