/* One sweep up the nodes finds their means, and one walk down lists the splits that matter.
 * Children come after their parents, and the walk climbs by links, so neither needs a stack. */
#include "explain/outline.h"

#include "predict/test.h"

typedef struct {
  double mean;
  int32_t depth;
  bool varies;
} summary;

struct bc_outliner {
  const bc_column *columns;
  const int32_t *players;
  bool by_hessian;
  summary *summaries;    /* by node */
  int32_t *level_starts; /* by split number */
  int32_t *second_nodes; /* by listed split */
  int32_t *latest;       /* by player: as a fork's `earlier`, for the path being walked */
};

bc_outliner *bc_outliner_take(bc_arena *arena, int32_t most_nodes, const bc_column *columns,
                              const int32_t *players, int32_t column_count, bool by_hessian) {
  bc_outliner *outliner = BC_TAKE(arena, bc_outliner, 1);
  summary *summaries = BC_TAKE(arena, summary, most_nodes);
  int32_t *numbers = BC_TAKE(arena, int32_t, (int64_t)most_nodes + column_count);
  if (arena->failed) return NULL;
  *outliner = (bc_outliner){columns,
                            players,
                            by_hessian,
                            summaries,
                            numbers,
                            numbers + most_nodes / 2,
                            numbers + most_nodes};
  memset(outliner->latest, -1, (size_t)column_count * sizeof *numbers);
  return outliner;
}

int32_t bc_tree_depth(bc_outliner *outliner, const bc_tree *tree) {
  summary *own = outliner->summaries;
  for (int32_t index = tree->node_count - 1; index >= 0; index--) {
    const bc_node *node = &tree->nodes[index];
    own[index].depth =
        node->feature < 0 ? 0 : 1 + BC_MAX(own[node->left].depth, own[node->left + 1].depth);
  }
  return own->depth;
}

static double weight_of(const bc_outliner *outliner, const bc_node *node) {
  const double weight = outliner->by_hessian ? node->hessian : (double)node->rows;
  return BC_MAX(weight, 0);
}

/* Two branches that no row took count equally. */
static double share_of(const bc_outliner *outliner, const bc_node *branch, const bc_node *other) {
  const double weight = weight_of(outliner, branch), total = weight + weight_of(outliner, other);
  return total > 0 ? weight / total : 0.5;
}

static void summarise(const bc_outliner *outliner, const bc_tree *tree, int32_t output) {
  summary *summaries = outliner->summaries;
  for (int32_t index = tree->node_count - 1, share = tree->share_count; index >= 0; index--) {
    const bc_node *node = &tree->nodes[index];
    summary *own = &summaries[index];
    if (node->feature < 0) {
      *own = (summary){.mean = tree->share_count ? 0 : node->value};
      for (int32_t listed = 0; listed < node->last_left; listed++)
        if (tree->classes[--share] == output) own->mean += tree->shares[share];
      continue;
    }
    const summary *left = &summaries[node->left], *right = left + 1;
    const bc_node *child = &tree->nodes[node->left];
    own->varies = left->varies || right->varies || left->mean != right->mean;
    own->mean = right->mean + (left->mean - right->mean) * share_of(outliner, child, child + 1);
    outliner->level_starts[bc_split_number(node)] = node->level_count;
  }
  for (int32_t split = 0, start = 0; split < tree->node_count / 2; split++) {
    const int32_t count = outliner->level_starts[split];
    outliner->level_starts[split] = start;
    start += count;
  }
}

/* The share of the weight that a player's splits have left, after one of them. */
static double kept_after(const bc_shap_split *splits, int32_t turn) {
  if (turn < 0) return 1;
  const bc_shap_split *split = &splits[turn / 2];
  return split->kept * (turn % 2 ? 1 - split->share : split->share);
}

bc_outline bc_outline_tree(bc_outliner *outliner, const bc_tree *tree, int32_t output,
                           bc_shap_split *splits, bc_fork *forks) {
  summarise(outliner, tree, output);
  const summary *summaries = outliner->summaries;
  bc_outline outline = {.mean = summaries->mean};
  if (!summaries->varies) return outline;
  for (int32_t index = 0, parent = -1, branch = 0, players = 0;;) {
    const bc_node *node = &tree->nodes[index];
    const bool right_first = summaries[node->left + 1].varies && !summaries[node->left].varies;
    const int32_t first = node->left + right_first, second = node->left + !right_first;
    const int32_t player = outliner->players[node->feature], earlier = outliner->latest[player];
    const uint16_t *levels = tree->levels + outliner->level_starts[bc_split_number(node)];
    int32_t at = outline.split_count++;
    forks[at] = (bc_fork){bc_make_test(node, levels, &outliner->columns[node->feature]),
                          node->feature, earlier, right_first};
    splits[at] = (bc_shap_split){
        .share = share_of(outliner, &tree->nodes[first], &tree->nodes[second]),
        .kept = kept_after(splits, earlier),
        .values = {summaries[first].mean, summaries[second].mean},
        .player = player,
        .parent = parent,
        .branch = (uint8_t)branch,
        .inner_branches = summaries[first].varies + summaries[second].varies,
    };
    outliner->second_nodes[at] = second;
    players += earlier < 0;
    outline.most_players = BC_MAX(outline.most_players, players);

    for (branch = 0; branch == splits[at].inner_branches; at = splits[at].parent) {
      outliner->latest[splits[at].player] = forks[at].earlier;
      players -= forks[at].earlier < 0;
      if (!at) return outline;
      branch = splits[at].branch + 1;
    }
    outliner->latest[splits[at].player] = 2 * at + branch;
    index = branch ? outliner->second_nodes[at] : first;
    parent = at;
  }
}
