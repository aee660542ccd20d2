/* Splits a category: levels are ranked by their smoothed step, and those at one end go left.
 * Missing is a level like any other. Rare levels are not ranked, so they always go right. */
#include "grow/split.h"
#include "kernels/kernels.h"

enum {
  LEVEL_ROWS = 10, /* a level with fewer rows in the leaf is rare */
  BIN_BITS = 16,
};

static int32_t bin_of(int64_t key) { return (int32_t)(key & ((1 << BIN_BITS) - 1)); }

/* Keys are distinct, and sort by the ratio and then the bin. */
static int32_t list_levels(bc_planes sums, int32_t bin_count, double min_rows, double smoothing,
                           int64_t *keys) {
  int32_t count = 0;
  for (int32_t bin = 0; bin < bin_count; bin++) {
    keys[count] = bin;
    count += sums.count[bin] >= min_rows;
  }
  for (int32_t i = 0; i < count; i++) {
    double ratio = sums.gradient[keys[i]] / BC_MAX(sums.hessian[keys[i]] + smoothing, 1);
    keys[i] |= (int64_t)(bc_sort_key(ratio) >> (BIN_BITS + 1) << BIN_BITS);
  }
  return count;
}

/* Quickselect: moves the `wanted` smallest keys to the front. */
static void move_smallest_first(int64_t *keys, int32_t count, int32_t wanted) {
  while (wanted > 0 && wanted < count) {
    int64_t pivot = keys[count / 2];
    keys[count / 2] = keys[count - 1];
    int32_t below = 0;
    for (int32_t i = 0; i < count - 1; i++) {
      int64_t key = keys[i];
      keys[i] = keys[below];
      keys[below] = key;
      below += key < pivot;
    }
    keys[count - 1] = keys[below];
    keys[below] = pivot;
    if (wanted <= below) {
      count = below;
    } else {
      keys += below + 1;
      count -= below + 1;
      wanted -= below + 1;
    }
  }
}

/* Sorts as many keys as the two ends can use, and returns how many that is. */
static int32_t sort_ends(int64_t *keys, int32_t count, int64_t *sorted) {
  if (count <= 2 * BC_SPLIT_LEVELS) {
    bc_kernels->sort_few(keys, count, sorted);
    return count;
  }
  move_smallest_first(keys, count, BC_SPLIT_LEVELS);
  move_smallest_first(keys + BC_SPLIT_LEVELS, count - BC_SPLIT_LEVELS, count - 2 * BC_SPLIT_LEVELS);
  bc_kernels->sort_few(keys, BC_SPLIT_LEVELS, sorted);
  bc_kernels->sort_few(keys + count - BC_SPLIT_LEVELS, BC_SPLIT_LEVELS, sorted + BC_SPLIT_LEVELS);
  return 2 * BC_SPLIT_LEVELS;
}

int32_t bc_rank_levels(const bc_criterion *criterion, const bc_feature *feature, bc_planes sums,
                       int64_t *scratch, uint16_t *ranked) {
  const bool few = bc_has_few_levels(feature);
  int32_t count =
      list_levels(sums, feature->bin_count, few ? 1 : BC_MIN(LEVEL_ROWS, criterion->min_rows),
                  few ? 0 : criterion->category_smoothing, scratch);
  int64_t sorted[2 * BC_SPLIT_LEVELS];
  count = sort_ends(scratch, count, sorted);
  for (int32_t i = 0; i < count; i++) ranked[i] = (uint16_t)bin_of(sorted[i]);
  return count;
}

bc_candidates bc_list_chain(const bc_search_state *search, bc_planes sums, const uint16_t *bins,
                            int step, int32_t length, bc_chain *chain) {
  const double fewest = search->criterion->min_rows, most = search->total.count - fewest;
  int32_t begin = 0, end = 0;
  bc_sums left = {0};
  for (int32_t i = 0; i < length; i++) {
    left = bc_sums_plus(left, bc_sums_at(sums, bins[i * step]));
    chain->gradient[i] = left.gradient, chain->hessian[i] = left.hessian;
    chain->count[i] = left.count;
    begin += left.count < fewest;
    end += left.count <= most;
  }
  memset(chain->gradient + length, 0, BC_CACHE_LINE);
  memset(chain->hessian + length, 0, BC_CACHE_LINE);
  return (bc_candidates){.gradient = chain->gradient,
                         .hessian = chain->hessian,
                         .begin = begin,
                         .end = end,
                         .total = search->total,
                         .score_to_beat = bc_score_to_beat(search),
                         .bounds = search->bounds};
}

static void try_end(bc_search_state *search, const bc_feature *feature, bc_planes sums,
                    const bc_criterion *criterion, const uint16_t *end, int step, int32_t length) {
  bc_chain chain;
  const bc_candidates candidates = bc_list_chain(search, sums, end, step, length, &chain);
  if (candidates.begin >= candidates.end) return;

  int32_t last;
  double score = bc_kernels->best_candidate(&candidates, criterion, &last);
  bc_split *best = &search->best;
  if (score == 0 || !bc_beats(score - search->parent_score, feature->column, best)) return;
  *best = (bc_split){.gain = score - search->parent_score,
                     .column = feature->column,
                     .left = {chain.gradient[last], chain.hessian[last], chain.count[last]}};
  best->missing_left = !sums.count[BC_MISSING_BIN] && bc_left_is_larger(best->left, search->total);
  for (int32_t i = 0; i <= last; i++) bc_send_left(best, end[i * step]);
}

bool bc_search_levels(bc_search_state *search, const bc_feature *feature, bc_planes sums) {
  /* With many levels the ceiling is too high to rule anything out. */
  const bool has_ceiling = feature->bin_count <= BC_SPLIT_LEVELS;
  if (has_ceiling && bc_kernels->score_ceiling(sums, feature->bin_count) < bc_score_to_beat(search))
    return true;
  const bc_criterion criterion = bc_criterion_for(search->criterion, feature);
  uint16_t ranked[2 * BC_SPLIT_LEVELS];
  const int32_t count = bc_rank_levels(&criterion, feature, sums, search->scratch, ranked);
  if (!count || sums.count[ranked[0]] == search->total.count) return has_ceiling;

  int32_t length = (count + 1) / 2;
  try_end(search, feature, sums, &criterion, ranked, 1, length);
  try_end(search, feature, sums, &criterion, ranked + count - 1, -1, length);
  return true;
}
