/* A tree's own splits leave the gains of its other leaves as they are, so the learner drafts it
 * ahead, best split first. The draft is then taken a split at a time, each weighed against a stump
 * on the gradients so far, and is cut off where the stump wins. */
#include "greedy/steps.h"

#include "grow/partition.h"
#include "loss/loss.h"
#include "predict/test.h"

/* Learner s drafts up to 2 x 4^s leaves. Most trees are small, and the rest of a draft is waste. */
enum { STUMP, FIRST_DRAFT, SIZES = 16 };

typedef struct {
  float *gradients, *hessians;
} derivatives;

typedef struct {
  int32_t number, begin, count; /* a node's leaf number, and its stretch of `rows` */
} placement;

struct bc_greedy {
  bc_arena arena;
  const bc_layout *layout;
  bc_learner_settings settings;
  bc_pool *pool;
  bc_learner *learners[SIZES]; /* each is made when first needed */
  derivatives at_root, so_far;
  uint32_t *rows, *spare;
  placement *placements; /* by node */
  int32_t *split_nodes;  /* by split number */
  int32_t last_leaves;   /* of the tree before, as a guess at the next */
};

bc_greedy *bc_greedy_create(const bc_layout *layout, const bc_learner_settings *settings,
                            bc_pool *pool) {
  const int64_t rows = layout->matrix->row_count, leaves = settings->growth.max_leaves;
  bc_arena arena = {0};
  bc_greedy *greedy = BC_TAKE(&arena, bc_greedy, 1);
  bc_greedy made = {.layout = layout,
                    .settings = *settings,
                    .pool = pool,
                    .at_root = {BC_TAKE(&arena, float, rows), BC_TAKE(&arena, float, rows)},
                    .so_far = {BC_TAKE(&arena, float, rows), BC_TAKE(&arena, float, rows)},
                    .rows = BC_TAKE(&arena, uint32_t, rows),
                    .spare = BC_TAKE(&arena, uint32_t, rows),
                    .placements = BC_TAKE(&arena, placement, 2 * leaves),
                    .split_nodes = BC_TAKE(&arena, int32_t, leaves)};
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  *greedy = made;
  greedy->arena = arena;
  return greedy;
}

void bc_greedy_destroy(bc_greedy *greedy) {
  if (!greedy) return;
  for (int size = 0; size < SIZES; size++) bc_learner_destroy(greedy->learners[size]);
  bc_arena_free(&greedy->arena);
}

static int32_t leaves_of_size(const bc_greedy *greedy, int size) {
  return (int32_t)BC_MIN(INT64_C(2) << 2 * size, greedy->settings.growth.max_leaves);
}

static void differentiate(const bc_greedy *greedy, const bc_greedy_order *order, derivatives out) {
  bc_gradients(&(bc_loss_rows){.loss = order->loss,
                               .outputs = 1,
                               .stride = greedy->layout->matrix->row_count,
                               .scores = order->scores,
                               .targets = order->targets,
                               .weights = order->weights,
                               .gradient_unit = order->rule.gradient_unit,
                               .gradients = out.gradients,
                               .hessians = out.hessians},
               greedy->pool);
}

static bc_status fit(bc_greedy *greedy, const bc_greedy_order *order, int size, derivatives from,
                     bc_tree *tree) {
  bc_learner_settings settings = greedy->settings;
  settings.growth.max_leaves = leaves_of_size(greedy, size);
  bc_learner **learner = &greedy->learners[size];
  if (!*learner && !(*learner = bc_learner_create(greedy->layout, &settings, greedy->pool)))
    return BC_NO_MEMORY;
  const bc_lesson lesson = {.gradients = from.gradients,
                            .hessians = from.hessians,
                            .rule = order->rule,
                            .learning_rate = 1,
                            .sampler = {.kind = BC_SAMPLE_NONE, .share = 1},
                            .seed = order->seed};
  bc_outcome outcome;
  if (bc_learner_fit(*learner, &lesson, NULL, &outcome)) return BC_NO_MEMORY;
  *tree = outcome.tree;
  return BC_OK;
}

/* With the same gradients and seed, a larger draft begins with the splits of a smaller one. */
static bc_status draft(bc_greedy *greedy, const bc_greedy_order *order, int size, bc_tree *tree) {
  if (fit(greedy, order, size, greedy->at_root, tree)) return BC_NO_MEMORY;
  for (int32_t index = 0; index < tree->node_count; index++)
    if (tree->nodes[index].feature >= 0)
      greedy->split_nodes[bc_split_number(&tree->nodes[index])] = index;
  return BC_OK;
}

static bc_status gain_of_new_tree(bc_greedy *greedy, const bc_greedy_order *order, double *gain) {
  bc_tree stump;
  differentiate(greedy, order, greedy->so_far);
  if (fit(greedy, order, STUMP, greedy->so_far, &stump)) return BC_NO_MEMORY;
  /* A split's gain is over its parent at its best value, but a new tree starts from nothing. */
  const bc_node *root = stump.nodes;
  const double of_root = root->value * root->value * (root->hessian + order->rule.criterion.l2);
  *gain = stump.node_count > 1 ? root->gain + of_root : 0;
  return BC_OK;
}

static void take_split(bc_greedy *greedy, const bc_tree *tree, int32_t split,
                       const uint16_t *levels, double *scores) {
  const bc_node *node = &tree->nodes[greedy->split_nodes[split]];
  const placement whole = greedy->placements[greedy->split_nodes[split]];
  const bc_column *column = &greedy->layout->columns[node->feature];
  const bc_test test = bc_make_test(node, levels, column);
  const int32_t lefts =
      bc_split_row_list(column, &test, greedy->rows + whole.begin, whole.count, greedy->spare);
  greedy->placements[node->left] = (placement){whole.number, whole.begin, lefts};
  greedy->placements[node->left + 1] =
      (placement){split + 1, whole.begin + lefts, whole.count - lefts};
  for (int32_t child = node->left; child <= node->left + 1; child++) {
    const placement own = greedy->placements[child];
    const double change = tree->nodes[child].value - (split ? node->value : 0);
    for (int32_t i = own.begin; i < own.begin + own.count; i++) scores[greedy->rows[i]] += change;
  }
}

static void cut_off(const bc_greedy *greedy, int32_t splits, int32_t level_count, bc_tree *tree) {
  tree->node_count = splits ? 2 * splits + 1 : 0;
  tree->level_count = level_count;
  for (int32_t index = 0; index < tree->node_count; index++) {
    bc_node *node = &tree->nodes[index];
    if (node->feature >= 0 && bc_split_number(node) >= splits)
      *node = (bc_node){.feature = -1,
                        .left = greedy->placements[index].number,
                        .rows = node->rows,
                        .hessian = node->hessian,
                        .value = node->value};
  }
}

bc_status bc_greedy_grow(bc_greedy *greedy, const bc_greedy_order *order, bc_tree *tree) {
  const int32_t row_count = (int32_t)greedy->layout->matrix->row_count;
  const int32_t most_leaves = BC_MIN(order->spare_leaves, greedy->settings.growth.max_leaves);
  for (int32_t row = 0; row < row_count; row++) greedy->rows[row] = (uint32_t)row;
  greedy->placements[0] = (placement){.count = row_count};
  int size = FIRST_DRAFT;
  while (leaves_of_size(greedy, size) < greedy->last_leaves) size++;
  differentiate(greedy, order, greedy->at_root);
  if (draft(greedy, order, size, tree)) return BC_NO_MEMORY;

  int32_t leaves = 1, level_count = 0;
  for (; leaves < most_leaves; leaves++) {
    if (leaves == leaves_of_size(greedy, size) && draft(greedy, order, ++size, tree))
      return BC_NO_MEMORY;
    const int32_t split = leaves - 1;
    if (split == tree->node_count / 2) break;
    const bc_node *node = &tree->nodes[greedy->split_nodes[split]];
    if (split && order->spare_leaves - leaves >= 2) {
      double rival;
      if (gain_of_new_tree(greedy, order, &rival)) return BC_NO_MEMORY;
      if (rival > node->gain) break;
    }
    take_split(greedy, tree, split, tree->levels + level_count, order->scores);
    level_count += node->level_count;
  }
  greedy->last_leaves = leaves;
  cut_off(greedy, leaves - 1, level_count, tree);
  return BC_OK;
}
