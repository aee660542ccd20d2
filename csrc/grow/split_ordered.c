/* Splits at a threshold, with missing values tried on each side. */
#include "grow/split.h"
#include "kernels/kernels.h"

/* The first value bin whose cumulative count reaches `rows`, or `end`. */
BC_INLINE int32_t first_reaching(const double *counts, int32_t end, double rows) {
  if (counts[1] >= rows) return 1;
  int32_t below = 1;
  for (int32_t span = end - 1; span > 1; span -= span / 2)
    below = counts[below + span / 2] < rows ? below + span / 2 : below;
  return below + 1;
}

BC_INLINE void try_candidates(bc_search_state *search, const bc_feature *feature, bc_planes sums,
                              const bc_candidates *candidates, bool missing_left) {
  int32_t bin;
  double score = bc_kernels->best_candidate(candidates, search->criterion, &bin);
  bc_split *best = &search->best;
  if (score == 0 || !bc_beats(score - search->parent_score, feature->column, best)) return;
  best->gain = score - search->parent_score;
  best->column = feature->column;
  best->left = bc_sums_minus(bc_sums_at(sums, bin), candidates->skipped);
  /* Missing against the rest: values above any in this leaf belong with the rest too. */
  best->last_left = sums.count[bin] == search->total.count ? feature->bin_count - 1 : bin;
  best->level_count = 0;
  best->missing_left =
      sums.count[BC_MISSING_BIN] ? missing_left : bc_left_is_larger(best->left, search->total);
}

BC_INLINE bc_candidates list_thresholds(const bc_search_state *search, const bc_feature *feature,
                                        bc_planes sums, bool missing_left, double least_values) {
  const bc_sums total = search->total, missing = bc_sums_at(sums, BC_MISSING_BIN);
  const bc_sums skipped = missing_left ? (bc_sums){0} : missing;
  const double min_rows = search->criterion->min_rows;
  double fewest = BC_MAX(skipped.count + min_rows, missing.count + least_values);
  return (bc_candidates){.gradient = sums.gradient,
                         .hessian = sums.hessian,
                         .begin = first_reaching(sums.count, feature->bin_count, fewest),
                         .end = first_reaching(sums.count, feature->bin_count,
                                               skipped.count + total.count - min_rows + 1),
                         .total = total,
                         .skipped = skipped,
                         .score_to_beat = bc_score_to_beat(search),
                         .bounds = search->bounds,
                         .direction = search->directions ? search->directions[feature->column] : 0};
}

bc_candidates bc_list_thresholds(const bc_search_state *search, const bc_feature *feature,
                                 bc_planes cumulative, bool missing_left) {
  return list_thresholds(search, feature, cumulative, missing_left, 0);
}

static bool try_thresholds(bc_search_state *search, const bc_feature *feature, bc_planes sums,
                           bool missing_left) {
  /* With no value on the left, the split would mirror one that has missing values on the right. */
  bc_candidates candidates = list_thresholds(search, feature, sums, missing_left, 1);
  if (candidates.begin >= candidates.end) return false;
  try_candidates(search, feature, sums, &candidates, missing_left);
  if (candidates.direction && sums.count[candidates.end - 1] == search->total.count) {
    /* The last candidate parts missing values from the rest, which has no direction to keep. */
    candidates.begin = candidates.end - 1;
    candidates.direction = 0;
    try_candidates(search, feature, sums, &candidates, missing_left);
  }
  return true;
}

bool bc_search_ordered(bc_search_state *search, const bc_feature *feature, bc_planes cumulative) {
  bool possible = try_thresholds(search, feature, cumulative, false);
  if (cumulative.count[BC_MISSING_BIN])
    possible |= try_thresholds(search, feature, cumulative, true);
  return possible;
}
