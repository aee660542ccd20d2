/* Each leaf's rows are a range of one list, in the order that cut.h states. A leaf is searched as
 * soon as it is made, while its rows are in cache. Threads share out the columns of large leaves.
 */
#include "grow/direct.h"

#include "base/random.h"
#include "grow/targets.h"
#include "kernels/kernels.h"
#include "predict/test.h"

enum { PARALLEL_CELLS = 1 << 16, MOST_COPIED_COLUMNS = 64 };

struct bc_direct {
  bc_arena arena;
  const bc_matrix *matrix;
  bc_direct_settings settings;
  bc_pool *pool;
  bc_shape shape;
  bc_cutter *cutters;
  bc_leaf *leaves, **idle; /* a leaf is only kept while it waits to split */
  int32_t leaves_used, idle_count;
  uint64_t *seeds; /* by leaf */
  uint32_t *rows, *spare;
  uint8_t *by_row; /* see bc_cut_leaf */
  int32_t *starts; /* by node: its first entry in `rows`, or among those listed */
  int32_t *columns, *swaps, tree_columns, node_columns;
  uint16_t *listed_classes; /* finished leaves' shares, in the order they finished */
  double *listed_shares;
  int32_t listed_count;
  bc_targets targets;
  uint64_t *middle_keys;
};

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
  direct->seeds = BC_TAKE(arena, uint64_t, leaves);
  direct->rows = BC_TAKE(arena, uint32_t, rows);
  direct->spare = BC_TAKE(arena, uint32_t, rows);
  direct->starts = BC_TAKE(arena, int32_t, 2 * leaves);
  direct->columns = BC_TAKE(arena, int32_t, matrix->column_count);
  direct->swaps = BC_TAKE(arena, int32_t, matrix->column_count);
  bc_targets_take(&direct->targets, arena, settings->targets, rows, settings->class_count);
  for (int w = 0; w < bc_pool_size(pool) && !arena->failed; w++)
    bc_cutter_take(&direct->cutters[w], arena, settings->middles.values ? rows : BC_TINY_LEAF, rows,
                   most_bins, settings->class_count);
  if (arena->failed) {
    bc_direct_destroy(direct);
    return NULL;
  }
  bc_cut_leaf *leaf = &direct->targets.leaf;
  leaf->view.least_rows = (int32_t)settings->criterion.min_rows;
  leaf->columns = matrix->columns;
  leaf->drawn = direct->columns;
  leaf->impurity = settings->impurity;
  leaf->middles = settings->middles;
  leaf->middle_keys = direct->middle_keys;
  if (direct->by_row) copy_by_row(direct);
  for (int64_t i = 0; i < middle_count; i++)
    direct->middle_keys[i] = bc_sort_key(settings->middles.values[i]);
  return direct;
}

void bc_direct_destroy(bc_direct *direct) {
  if (direct) bc_arena_free(&direct->arena);
}

static void try_columns(void *context, int64_t begin, int64_t end, int worker) {
  const bc_direct *direct = context;
  const bc_cut_leaf *leaf = &direct->targets.leaf;
  if (leaf->view.count == 2 && bc_try_parting(&direct->cutters[worker], leaf, (int32_t)begin))
    return;
  const bool is_tiny = leaf->view.count <= BC_TINY_LEAF && leaf->impurity != BC_ERROR;
  (leaf->middles.values ? bc_try_random_cuts
   : is_tiny ? bc_try_every_cut
             : bc_try_best_cuts)(&direct->cutters[worker], leaf, (int32_t)begin, (int32_t)end);
}

/* A leaf's draws depend on its path alone, so a change to one branch leaves the others alone. */
static uint64_t *seed_of(bc_direct *direct, const bc_leaf *leaf) {
  return &direct->seeds[leaf - direct->leaves];
}

static void swap_columns(bc_direct *direct, int32_t at) {
  const int32_t column = direct->columns[direct->swaps[at]];
  direct->columns[direct->swaps[at]] = direct->columns[at];
  direct->columns[at] = column;
}

/* Fisher and Yates's shuffle, of as many of the first `among` columns as are needed. */
static void draw_columns(bc_direct *direct, uint64_t seed, int32_t begin, int32_t end,
                         int32_t among) {
  for (int32_t at = begin; at < end; at++) {
    direct->swaps[at] = at + (int32_t)bc_random_below(seed, (uint64_t)at, (uint32_t)(among - at));
    swap_columns(direct, at);
  }
}

static void try_drawn_columns(bc_direct *direct, int32_t count) {
  const bool is_large = (int64_t)direct->targets.leaf.view.count * count >= PARALLEL_CELLS;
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
  const uint64_t seed = *seed_of(direct, leaf);
  const bool shuffles = direct->settings.random_ties;
  int32_t drawn = direct->targets.leaf.view.count == 2 ? 1 : direct->node_columns;
  direct->targets.leaf.seed = bc_random(seed, (uint64_t)BC_STREAM_NODE_CUTS);
  if (shuffles) draw_columns(direct, seed, 0, drawn, direct->tree_columns);
  try_drawn_columns(direct, drawn);
  for (; !direct->cutters->varies && drawn < direct->tree_columns; drawn++) {
    if (shuffles) draw_columns(direct, seed, drawn, drawn + 1, direct->tree_columns);
    try_columns(direct, drawn, drawn + 1, 0);
  }
  while (shuffles && drawn--) swap_columns(direct, drawn);
  leaf->split = direct->cutters->best;
  return leaf->split.column >= 0;
}

static void point_at(bc_direct *direct, int32_t node) {
  bc_cut_leaf *leaf = &direct->targets.leaf;
  leaf->rows = direct->rows + direct->starts[node];
  leaf->view.count = (int32_t)direct->shape.tree.nodes[node].rows;
  leaf->by_row = leaf->view.count < direct->matrix->row_count / 8 ? direct->by_row : NULL;
  leaf->row_stride = leaf->by_row ? (size_t)direct->matrix->column_count : 1;
}

/* Lists the shares of the classes just gathered. The node's rows are not needed after that. */
static void list_shares(bc_direct *direct, int32_t index, int32_t end) {
  const double *weights = direct->targets.class_weights;
  bc_node *node = &direct->shape.tree.nodes[index];
  int32_t first = 0;
  if (direct->settings.votes) {
    for (int32_t k = 1; k < end; k++)
      if (weights[k] > weights[first]) first = k;
    end = first + 1;
  }
  node->last_left = (uint16_t)(end - first);
  direct->starts[index] = direct->listed_count;
  for (int32_t k = first; k < end; k++) {
    direct->listed_classes[direct->listed_count] = direct->targets.present[k];
    direct->listed_shares[direct->listed_count++] =
        direct->settings.votes ? 1 : weights[k] / node->hessian;
  }
}

/* Puts a leaf's shares in the tree's lists, which are in the order of nodes. */
static void move_shares(bc_direct *direct, int32_t index) {
  bc_tree *tree = &direct->shape.tree;
  if (!tree->nodes[index].last_left) { /* it was still waiting to split */
    point_at(direct, index);
    bc_targets_gather(&direct->targets);
    list_shares(direct, index, direct->targets.leaf.view.class_count);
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
  const bool differ = bc_targets_gather(&direct->targets);
  const int32_t present = class_count > 2 ? direct->targets.leaf.view.class_count : 0;
  node->value = class_count > 2 ? 0 : direct->targets.leaf.mean;
  node->hessian = direct->targets.leaf.view.weight;
  leaf->total = (bc_sums){0, node->hessian, count};
  if (differ && bc_shape_can_split(&direct->shape, &direct->settings.criterion, leaf)) {
    bc_targets_prepare(&direct->targets, direct->settings.criterion.min_hessian);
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

/* Puts the leaf's rows that go left first, in order, and returns how many they are. */
static int32_t part_rows(bc_direct *direct, const bc_node *node, const uint16_t *levels,
                         uint32_t *rows) {
  const bc_cut_leaf *leaf = &direct->targets.leaf;
  const bc_column *column = &leaf->columns[node->feature];
  const uint8_t *restrict bytes = bc_leaf_bytes(leaf, node->feature);
  const int32_t count = leaf->view.count;
  const size_t stride = leaf->row_stride;
  int32_t lefts = 0;
  if (bytes && count <= BC_FEW_ROWS && !column->categorical) {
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
  uint64_t *seed = seed_of(direct, leaf);
  *seed_of(direct, right) = bc_random(*seed, (uint64_t)BC_STREAM_RIGHT_CHILD);
  *seed = bc_random(*seed, (uint64_t)BC_STREAM_LEFT_CHILD);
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
  direct->tree_columns = share_of(growth->tree_feature_share, column_count);
  direct->node_columns = share_of(growth->node_feature_share, direct->tree_columns);
  for (int32_t column = 0; column < column_count; column++) direct->columns[column] = column;
  if (direct->tree_columns < column_count)
    draw_columns(direct, bc_random(seed, BC_STREAM_TREE_COLUMNS), 0, direct->tree_columns,
                 column_count);
  const int32_t count = bc_targets_weigh(&direct->targets, weights, direct->rows, direct->spare);

  bc_shape_reset(&direct->shape);
  direct->leaves_used = direct->idle_count = direct->listed_count = 0;
  bc_leaf *leaf = take_leaf(direct);
  *leaf = (bc_leaf){0};
  *seed_of(direct, leaf) = bc_random(seed, BC_STREAM_NODE_COLUMNS);
  if (count) open_leaf(direct, leaf, 0, count);
  while ((leaf = bc_shape_next(&direct->shape))) split_leaf(direct, leaf);
  if (count) finish_nodes(direct);
  return &direct->shape.tree;
}
