/* Keeps a running gain for every candidate test. Thresholds are known beforehand. Sets of levels
 * are not: a first pass ranks the levels over all leaves, and a second scores the sets. */
#include "grow/joint.h"

#include "grow/criterion.h"
#include "kernels/kernels.h"

void bc_joint_take(bc_joint_search *joint, bc_arena *arena, const bc_layout *layout) {
  int32_t categories = 0;
  for (int32_t f = 0; f < layout->feature_count; f++) categories += layout->features[f].categorical;
  *joint = (bc_joint_search){.layout = layout,
                             .gains = {BC_TAKE(arena, double, layout->place_count),
                                       BC_TAKE(arena, double, layout->place_count)},
                             .added = BC_TAKE(arena, uint8_t, layout->feature_count),
                             .needed = BC_TAKE(arena, uint8_t, layout->feature_count),
                             .categories = BC_TAKE(arena, bc_level_sets, categories)};
  void *memory = categories ? bc_arena_take(arena, 1, bc_histogram_bytes(layout)) : NULL;
  if (arena->failed || !categories) return;
  joint->residuals = bc_histogram_at(memory, layout).sums;
  for (int32_t f = 0; f < layout->feature_count; f++)
    if (layout->features[f].categorical) joint->categories[joint->category_count++].feature = f;
}

/* The last threshold parts missing values from the rest, which has no direction to keep. */
static bool add_thresholds(const bc_search_state *leaf, const bc_feature *feature, bc_planes sums,
                           bool missing_left, double *gains) {
  bc_candidates candidates = bc_list_thresholds(leaf, feature, sums, missing_left);
  if (candidates.begin >= candidates.end) return false;
  if (candidates.direction && candidates.end == feature->bin_count) {
    bc_candidates last = candidates;
    last.begin = --candidates.end;
    last.direction = 0;
    bc_kernels->add_gains(&last, leaf->criterion, gains);
  }
  bc_kernels->add_gains(&candidates, leaf->criterion, gains);
  return true;
}

/* Without the step, the ranking would repeat what the splits above have already taken. */
static void add_residuals(const bc_search_state *leaf, bc_planes sums, int32_t count,
                          bc_planes residuals) {
  const double step = bc_leaf_step(leaf->criterion, leaf->bounds, leaf->total);
  bc_kernels->merge(sums, count, residuals);
  for (int32_t bin = 0; bin < count; bin++) residuals.gradient[bin] += step * sums.hessian[bin];
}

bool bc_joint_add(bc_joint_search *joint, const bc_search_state *leaf, int32_t f, bc_planes sums) {
  const bc_feature *feature = &joint->layout->features[f];
  if (!joint->added[f]) joint->added[f] = 1; /* other threads' features share the cache line */
  if (feature->categorical) {
    add_residuals(leaf, sums, feature->bin_count,
                  bc_planes_from(joint->residuals, feature->offset));
    return true;
  }
  bool possible = false;
  for (int side = 0; side <= feature->has_missing; side++)
    possible |= add_thresholds(leaf, feature, sums, side, joint->gains[side] + feature->offset);
  return possible;
}

/* Each level alone and with the first: that is every way to part four levels. */
static void list_all_sets(bc_level_sets *sets, const bc_feature *feature) {
  const int32_t first = !feature->has_missing;
  sets->chain_length = 2;
  for (int32_t bin = first; bin < feature->bin_count && first + 1 < feature->bin_count; bin++) {
    sets->bins[sets->count++] = (uint16_t)bin;
    sets->bins[sets->count++] = (uint16_t)(first + (bin == first));
  }
}

static void list_ends(bc_level_sets *sets, const uint16_t *ranked, int32_t count) {
  sets->chain_length = (count + 1) / 2;
  sets->count = 2 * sets->chain_length;
  for (int32_t i = 0; i < sets->chain_length; i++) {
    sets->bins[i] = ranked[i];
    sets->bins[sets->chain_length + i] = ranked[count - 1 - i];
  }
}

bool bc_joint_list_sets(bc_joint_search *joint, const bc_criterion *criterion, int64_t *scratch) {
  bool any = false;
  memset(joint->needed, 0, (size_t)joint->layout->feature_count);
  for (int32_t c = 0; c < joint->category_count; c++) {
    bc_level_sets *sets = &joint->categories[c];
    *sets = (bc_level_sets){.feature = sets->feature};
    if (!joint->added[sets->feature]) continue;
    const bc_feature *feature = &joint->layout->features[sets->feature];
    const bc_planes residuals = bc_planes_from(joint->residuals, feature->offset);
    uint16_t ranked[2 * BC_SPLIT_LEVELS];
    if (bc_has_few_levels(feature))
      list_all_sets(sets, feature);
    else
      list_ends(sets, ranked, bc_rank_levels(criterion, feature, residuals, scratch, ranked));
    double *const planes[] = {residuals.gradient, residuals.hessian, residuals.count};
    for (int i = 0; i < 3; i++) memset(planes[i], 0, (size_t)feature->bin_count * sizeof(double));
    any |= joint->needed[sets->feature] = sets->count > 0;
  }
  return any;
}

void bc_joint_score_sets(bc_joint_search *joint, const bc_search_state *leaf,
                         const bc_histogram *histogram) {
  for (int32_t c = 0; c < joint->category_count; c++) {
    bc_level_sets *sets = &joint->categories[c];
    const bc_feature *feature = &joint->layout->features[sets->feature];
    const bc_criterion criterion = bc_criterion_for(leaf->criterion, feature);
    for (int32_t first = 0; first < sets->count; first += sets->chain_length) {
      bc_chain chain;
      const bc_candidates candidates =
          bc_list_chain(leaf, bc_planes_from(histogram->sums, feature->offset), sets->bins + first,
                        1, sets->chain_length, &chain);
      bc_kernels->add_gains(&candidates, &criterion, sets->gains + first);
    }
  }
}

/* The first of the highest gains, if that beats `best`; or else -1. */
static int32_t find_better(const double *gains, int32_t count, int32_t column,
                           const bc_split *best) {
  int32_t top = 0;
  double highest = 0;
  for (int32_t i = 0; i < count; i++)
    if (gains[i] > highest) highest = gains[top = i];
  return bc_beats(highest, column, best) ? top : -1;
}

static void choose_threshold(bc_joint_search *joint, const bc_feature *feature) {
  const int32_t last = feature->bin_count - 1;
  for (int side = 0; side <= feature->has_missing; side++) {
    double *gains = joint->gains[side] + feature->offset;
    const int32_t bin = find_better(gains, feature->bin_count, feature->column, &joint->test);
    /* Missing against the rest: values above any in these leaves belong with the rest too. */
    if (bin >= 0)
      joint->test = (bc_split){.gain = gains[bin],
                               .column = feature->column,
                               .last_left = gains[last] == gains[bin] ? last : bin,
                               .missing_left = side};
    memset(gains, 0, (size_t)feature->bin_count * sizeof *gains);
  }
}

static void choose_set(bc_joint_search *joint, const bc_level_sets *sets) {
  const int32_t column = joint->layout->features[sets->feature].column;
  const int32_t last = find_better(sets->gains, sets->count, column, &joint->test);
  if (last < 0) return;
  joint->test = (bc_split){.gain = sets->gains[last], .column = column};
  for (int32_t i = last - last % sets->chain_length; i <= last; i++)
    bc_send_left(&joint->test, sets->bins[i]);
}

bool bc_joint_choose(bc_joint_search *joint) {
  const bc_layout *layout = joint->layout;
  joint->test = (bc_split){.column = -1};
  for (int32_t f = 0; f < layout->feature_count; f++)
    if (joint->added[f] && !layout->features[f].categorical)
      choose_threshold(joint, &layout->features[f]);
  for (int32_t c = 0; c < joint->category_count; c++) choose_set(joint, &joint->categories[c]);
  memset(joint->added, 0, (size_t)layout->feature_count);
  memset(joint->needed, 0, (size_t)layout->feature_count);
  if (joint->test.column < 0) return false;
  joint->needed[layout->column_features[joint->test.column]] = 1;
  return true;
}

static bc_sums left_sums(const bc_split *test, const bc_feature *feature, bc_planes sums) {
  const bc_sums missing = bc_sums_at(sums, BC_MISSING_BIN);
  bc_sums left = {0};
  if (!feature->categorical) left = bc_sums_minus(bc_sums_at(sums, test->last_left), missing);
  for (int32_t i = 0; i < test->level_count; i++)
    left = bc_sums_plus(left, bc_sums_at(sums, test->levels[i]));
  return test->missing_left ? bc_sums_plus(left, missing) : left;
}

bc_split bc_joint_apply(const bc_joint_search *joint, const bc_search_state *leaf,
                        const bc_histogram *histogram) {
  const bc_split none = {.column = -1};
  bc_split split = joint->test;
  const int32_t f = joint->layout->column_features[split.column];
  if (!histogram->live[f]) return none;
  const bc_feature *feature = &joint->layout->features[f];
  const bc_planes sums = bc_planes_from(histogram->sums, feature->offset);
  split.left = left_sums(&split, feature, sums);
  split.saw_missing = sums.count[BC_MISSING_BIN] > 0;

  /* The kernel that summed the gains decides here too, so the two cannot disagree. */
  bc_chain chain;
  const bc_planes left = {&split.left.gradient, &split.left.hessian, &split.left.count};
  bc_candidates candidate = bc_list_chain(leaf, left, (const uint16_t[]){0}, 1, 1, &chain);
  if (leaf->directions && !feature->categorical && split.last_left < feature->bin_count - 1)
    candidate.direction = leaf->directions[split.column];
  const bc_criterion criterion = bc_criterion_for(leaf->criterion, feature);
  double surplus = 0;
  bc_kernels->add_gains(&candidate, &criterion, &surplus);
  split.gain = surplus + leaf->best.gain;
  return surplus ? split : none;
}
