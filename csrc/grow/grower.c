/* Only the smaller child is summed; the larger takes over the parent's histogram and subtracts.
 * Nothing is summed for children that cannot split. */
#include "grow/grower.h"

#include "base/random.h"
#include "grow/criterion.h"
#include "kernels/kernels.h"
#include "sample/features.h"

void bc_grower_take(bc_grower *grower, bc_arena *arena, const bc_layout *layout,
                    const bc_growth *growth, const bc_constraints *constraints, int worker_count) {
  int32_t most_levels = 0;
  for (int32_t f = 0; f < layout->feature_count; f++)
    if (layout->features[f].categorical)
      most_levels = BC_MAX(most_levels, layout->features[f].bin_count);
  const int64_t leaves = growth->max_leaves;
  *grower = (bc_grower){
      .layout = layout,
      .constraints = *constraints,
      .narrows_features = growth->level_feature_share < 1 || growth->node_feature_share < 1,
      .worker_count = worker_count,
      .workers = BC_TAKE(arena, bc_grower_worker, worker_count),
      .leaves = BC_TAKE(arena, bc_leaf, leaves),
      .tree_features = BC_TAKE(arena, uint8_t, layout->feature_count),
      .root_live = BC_TAKE(arena, uint8_t, layout->feature_count),
      .node_features = {BC_TAKE(arena, uint8_t, layout->feature_count),
                        BC_TAKE(arena, uint8_t, layout->feature_count)},
      .path_sets = BC_TAKE(arena, uint8_t, leaves * constraints->set_bytes)};
  bc_shape_take(&grower->shape, arena, growth, most_levels > 0);
  bc_store_take(&grower->store, arena, layout, growth->max_leaves, growth->histogram_bytes);
  for (int w = 0; w < worker_count && !arena->failed; w++) {
    bc_search_state *states = grower->workers[w].of;
    states[BC_SUMMED].scratch = states[BC_DERIVED].scratch = BC_TAKE(arena, int64_t, most_levels);
  }
}

static bool can_split(const bc_grower *grower, const bc_leaf *leaf) {
  return bc_shape_can_split(&grower->shape, &grower->criterion, leaf);
}

/* The most that rounding alone is likely to gain on a leaf whose rows are all alike:
 * each row's error has a variance of at most 1/4, and this allows a chi-square of 40. */
static double rounding_gain(const bc_criterion *criterion, bc_sums total) {
  double curvature = total.hessian + criterion->l2, step = total.gradient / curvature;
  return 10 * total.count / curvature * (1 + step * step);
}

static uint8_t *path_sets(const bc_grower *grower, int32_t leaf) {
  return grower->path_sets + (int64_t)leaf * grower->constraints.set_bytes;
}

static void keep_allowed(const bc_grower *grower, const bc_leaf *leaf, uint8_t *features) {
  if (grower->constraints.sets && leaf->depth)
    bc_keep_allowed(&grower->constraints, grower->layout, path_sets(grower, leaf->number),
                    leaf->last_column, features);
}

static void choose_node_features(const bc_grower *grower, const bc_leaf *leaf, uint8_t *features) {
  const uint64_t level_seed = bc_random(grower->seed, BC_STREAM_LEVEL_COLUMNS);
  const uint64_t node_seed = bc_random(grower->seed, BC_STREAM_NODE_COLUMNS);
  bc_choose_features(grower->layout, grower->tree_features,
                     grower->shape.growth.level_feature_share,
                     bc_random(level_seed, (uint64_t)leaf->depth), features);
  keep_allowed(grower, leaf, features);
  bc_choose_features(grower->layout, features, grower->shape.growth.node_feature_share,
                     bc_random(node_seed, (uint64_t)(grower->joint ? leaf->depth : leaf->node)),
                     features);
}

bc_search_state bc_grower_new_search(const bc_grower *grower, const bc_leaf *leaf) {
  const bc_criterion *criterion = &grower->criterion;
  const double floor = BC_MAX(criterion->min_gain, rounding_gain(criterion, leaf->total));
  return (bc_search_state){.criterion = criterion,
                           .total = leaf->total,
                           .parent_score = bc_leaf_score(criterion, leaf->bounds, leaf->total),
                           .best = {.gain = floor, .column = -1},
                           .bounds = leaf->bounds,
                           .directions = grower->constraints.directions};
}

static void prepare_search(bc_grower *grower, int role, bc_leaf *leaf) {
  grower->current[role] = leaf;
  grower->searching[role] = leaf && can_split(grower, leaf);
  if (!grower->searching[role]) return;
  bc_search_state search = bc_grower_new_search(grower, leaf);
  leaf->split = search.best;
  for (int w = 0; w < grower->worker_count; w++) {
    bc_search_state *state = &grower->workers[w].of[role];
    search.scratch = state->scratch;
    *state = search;
  }
  if (grower->narrows_features) choose_node_features(grower, leaf, grower->node_features[role]);
}

static void request_sums(bc_grower *grower, bc_leaf *summed, bc_leaf *derived) {
  if (!grower->store.free_count)
    bc_store_release(&grower->store, &bc_frontier_last_holder(&grower->shape.frontier)->histogram);
  summed->histogram = bc_store_acquire(&grower->store);
  memcpy(summed->histogram->live, derived ? derived->histogram->live : grower->root_live,
         (size_t)grower->layout->feature_count);
  keep_allowed(grower, summed, summed->histogram->live);
  if (derived) keep_allowed(grower, derived, derived->histogram->live);
  grower->request.leaf = summed->number;
  grower->request.live = summed->histogram->live;
  grower->request.sums = summed->histogram->sums;
  prepare_search(grower, BC_SUMMED, summed);
  prepare_search(grower, BC_DERIVED, derived);
}

void bc_grower_request_again(bc_grower *grower, bc_leaf *leaf, const uint8_t *features) {
  grower->request.node = NULL;
  request_sums(grower, leaf, NULL);
  memcpy(leaf->histogram->live, features, (size_t)grower->layout->feature_count);
  grower->searching[BC_SUMMED] = false;
}

bool bc_grower_start(bc_grower *grower, const bc_criterion *criterion, bc_sums total,
                     uint64_t seed) {
  grower->criterion = *criterion;
  grower->seed = seed;
  bc_shape_reset(&grower->shape);
  grower->request.node = NULL;
  grower->waiting = NULL;
  grower->leaves[0] = (bc_leaf){.total = total, .bounds = bc_widest_bounds(criterion)};
  memset(grower->path_sets, 0xff, (size_t)grower->constraints.set_bytes);
  if (!grower->layout->feature_count || !can_split(grower, grower->leaves)) return false;
  bc_store_reset(&grower->store);
  bc_choose_features(grower->layout, NULL, grower->shape.growth.tree_feature_share,
                     bc_random(seed, BC_STREAM_TREE_COLUMNS), grower->tree_features);
  for (int32_t f = 0; f < grower->layout->feature_count; f++)
    grower->root_live[f] =
        grower->tree_features[f] & (grower->layout->features[f].off_default >= criterion->min_rows);
  request_sums(grower, grower->leaves, NULL);
  return true;
}

static void search_feature(bc_grower *grower, int role, bc_planes sums, int32_t f, int worker) {
  if (!grower->searching[role]) return;
  if (grower->narrows_features && !grower->node_features[role][f]) return;
  const bc_feature *feature = &grower->layout->features[f];
  bc_histogram *histogram = grower->current[role]->histogram;
  bc_search_state *search = &grower->workers[worker].of[role];
  bool possible = grower->joint          ? bc_joint_add(grower->joint, search, f, sums)
                  : feature->categorical ? bc_search_levels(search, feature, sums)
                                         : bc_search_ordered(search, feature, sums);
  if (!possible) histogram->live[f] = 0;
}

static void search_alone(bc_grower *grower, bc_planes all, int32_t f, int worker) {
  const bc_leaf *summed = grower->current[BC_SUMMED], *derived = grower->current[BC_DERIVED];
  const bc_feature *feature = &grower->layout->features[f];
  bc_planes sums = bc_planes_from(all, feature->offset), sibling = {0};
  if (derived) sibling = bc_planes_from(derived->histogram->sums, feature->offset);
  if (feature->implied_bin >= 0)
    bc_kernels->complete(sums, feature->bin_count, feature->implied_bin, &summed->total);
  const bool is_cumulative = grower->request.form.cumulated && bc_can_cumulate(feature);
  bc_kernels->settle(sums, sibling, feature->bin_count, !feature->categorical && !is_cumulative);
  search_feature(grower, BC_SUMMED, sums, f, worker);
  search_feature(grower, BC_DERIVED, sibling, f, worker);
}

/* Takes the brief features from `first` on together, and returns where they end. */
static int32_t search_brief_run(bc_grower *grower, bc_planes sums, int32_t first, int32_t limit,
                                int worker) {
  enum { MOST_FEATURES = 64 }; /* their sums stay in the L1 cache */
  const bc_leaf *summed = grower->current[BC_SUMMED], *derived = grower->current[BC_DERIVED];
  const bc_feature *features = grower->layout->features;
  int32_t end = first + 1;
  while (end < BC_MIN(limit, first + MOST_FEATURES) && features[end].brief) end++;
  while (!summed->histogram->live[end - 1]) end--;
  const int32_t offset = features[first].offset;
  if (derived)
    bc_kernels->settle(bc_planes_from(sums, offset),
                       bc_planes_from(derived->histogram->sums, offset),
                       features[end - 1].offset + features[end - 1].bin_count - offset, false);
  for (int role = BC_SUMMED; role <= BC_DERIVED; role++) {
    if (!grower->searching[role]) continue;
    bc_histogram *histogram = grower->current[role]->histogram;
    bc_search_brief(&grower->workers[worker].of[role], features + first, end - first,
                    role == BC_SUMMED ? sums : histogram->sums,
                    grower->narrows_features ? grower->node_features[role] + first : NULL,
                    histogram->live + first);
  }
  return end;
}

void bc_grower_search(bc_grower *grower, bc_planes sums, int32_t first_feature, int32_t end_feature,
                      int worker) {
  const uint8_t *live = grower->current[BC_SUMMED]->histogram->live;
  for (int32_t f = first_feature; f < end_feature;) {
    if (!live[f]) {
      const uint8_t *next = memchr(live + f, 1, (size_t)(end_feature - f));
      f = next ? (int32_t)(next - live) : end_feature;
    } else if (grower->layout->features[f].brief && !grower->joint) {
      f = search_brief_run(grower, sums, f, end_feature, worker);
    } else {
      search_alone(grower, sums, f++, worker);
    }
  }
}

static void conclude_search(bc_grower *grower, int role) {
  bc_leaf *leaf = grower->current[role];
  if (!leaf) return;
  for (int w = 0; w < grower->worker_count && grower->searching[role]; w++) {
    const bc_split *found = &grower->workers[w].of[role].best;
    if (found->column >= 0 && bc_beats(found->gain, found->column, &leaf->split))
      leaf->split = *found;
  }
  const bool splits = grower->searching[role] && leaf->split.column >= 0;
  if (splits) bc_frontier_push(&grower->shape.frontier, leaf);
  if (!splits || (role == BC_SUMMED && grower->request.form.fleeting))
    bc_store_release(&grower->store, &leaf->histogram);
}

static void hand_down_constraints(bc_grower *grower, const bc_node *node, bc_leaf *left,
                                  bc_leaf *right) {
  const bc_constraints *constraints = &grower->constraints;
  right->bounds = left->bounds;
  double middle = (bc_leaf_step(&grower->criterion, left->bounds, left->total) +
                   bc_leaf_step(&grower->criterion, right->bounds, right->total)) /
                  2;
  bc_part_bounds(bc_split_direction(constraints, grower->layout, node), middle, &left->bounds,
                 &right->bounds);
  left->last_column = right->last_column = node->feature;
  for (int32_t byte = 0; byte < constraints->set_bytes; byte++)
    path_sets(grower, right->number)[byte] = path_sets(grower, left->number)[byte] &=
        constraints->sets[(int64_t)node->feature * constraints->set_bytes + byte];
}

/* Turns the leaf into its left child, and returns the right child. */
static bc_leaf *split_leaf(bc_grower *grower, bc_leaf *leaf) {
  const bc_tree *tree = &grower->shape.tree;
  const uint16_t *levels = tree->levels + tree->level_count;
  bc_leaf *right = &grower->leaves[bc_leaf_count(tree)];
  right->histogram = NULL;
  const bc_node *node = bc_shape_split(&grower->shape, leaf, right);
  grower->request = (bc_request){
      .node = node, .levels = levels, .parent = leaf->number, .new_leaf = right->number};
  hand_down_constraints(grower, node, leaf, right);
  return right;
}

/* False if neither child can split. */
static bool request_children(bc_grower *grower, bc_leaf *left, bc_leaf *right) {
  bc_leaf *small = left->total.count <= right->total.count ? left : right;
  bc_leaf *large = small == left ? right : left;
  bc_histogram *inherited = left->histogram;
  left->histogram = NULL;
  bool small_splits = can_split(grower, small), large_splits = can_split(grower, large);
  if (inherited && large_splits) {
    large->histogram = inherited;
    request_sums(grower, small, large);
    return true;
  }
  bc_store_release(&grower->store, &inherited);
  if (!small_splits && !large_splits) return false;
  if (small_splits && large_splits) grower->waiting = large;
  request_sums(grower, small_splits ? small : large, NULL);
  return true;
}

bool bc_grower_split(bc_grower *grower, bc_leaf *leaf) {
  return request_children(grower, leaf, split_leaf(grower, leaf));
}

bool bc_grower_request_waiting(bc_grower *grower) {
  if (!grower->waiting) return false;
  grower->request.node = NULL;
  request_sums(grower, grower->waiting, NULL);
  grower->waiting = NULL;
  return true;
}

bool bc_grower_next(bc_grower *grower) {
  conclude_search(grower, BC_SUMMED);
  conclude_search(grower, BC_DERIVED);
  if (bc_grower_request_waiting(grower)) return true;
  for (bc_leaf *leaf; (leaf = bc_shape_next(&grower->shape));)
    if (bc_grower_split(grower, leaf)) return true;
  return false;
}
