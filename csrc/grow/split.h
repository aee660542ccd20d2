/* Finds one leaf's best split, a feature at a time. Ties go to the lower column, then bin. */
#ifndef BC_SPLIT_H
#define BC_SPLIT_H

#include "data/layout.h"

/* A categorical split lists this many levels at most; all others go right. */
enum { BC_SPLIT_LEVELS = 32 };

typedef struct {
  double gain;    /* with no column, the gain that a split must exceed */
  int32_t column; /* -1 for none */
  int32_t last_left, level_count;
  bool missing_left, saw_missing;
  bc_sums left;
  uint16_t levels[BC_SPLIT_LEVELS];
} bc_split;

/* One thread's search of one leaf. */
typedef struct {
  const bc_criterion *criterion;
  bc_sums total;
  double parent_score;
  int64_t *scratch; /* as long as the most bins of a category */
  bc_split best;
  bc_bounds bounds;
  const int8_t *directions; /* by column, or NULL */
} bc_search_state;

BC_INLINE bool bc_beats(double gain, int32_t column, const bc_split *best) {
  return gain > best->gain || (gain == best->gain && column < best->column);
}

BC_INLINE double bc_score_to_beat(const bc_search_state *search) {
  return search->parent_score + search->best.gain;
}

/* With no missing values to learn from, they follow the larger child. */
BC_INLINE bool bc_left_is_larger(bc_sums left, bc_sums total) {
  return 2 * left.count > total.count;
}

/* The thresholds that leave enough rows on each side. */
bc_candidates bc_list_thresholds(const bc_search_state *search, const bc_feature *feature,
                                 bc_planes cumulative, bool missing_left);

/* So few give no room to overfit, and need no smoothing. */
BC_INLINE bool bc_has_few_levels(const bc_feature *feature) {
  return feature->bin_count - !feature->has_missing <= 4;
}

BC_INLINE bc_criterion bc_criterion_for(const bc_criterion *criterion, const bc_feature *feature) {
  bc_criterion own = *criterion;
  if (feature->categorical && !bc_has_few_levels(feature)) own.l2 += own.category_l2;
  return own;
}

/* Lists the bins in order of rank, at most BC_SPLIT_LEVELS from each end, and returns how many. */
int32_t bc_rank_levels(const bc_criterion *criterion, const bc_feature *feature, bc_planes sums,
                       int64_t *scratch, uint16_t *ranked);

/* Running sums over a list of levels, with room for a vector more. */
typedef struct {
  double gradient[BC_SPLIT_LEVELS + 8], hessian[BC_SPLIT_LEVELS + 8], count[BC_SPLIT_LEVELS];
} bc_chain;

/* Candidate i sends bins[0], bins[step], ... bins[i * step] left. They point into `chain`. */
bc_candidates bc_list_chain(const bc_search_state *search, bc_planes sums, const uint16_t *bins,
                            int step, int32_t length, bc_chain *chain);

BC_INLINE void bc_send_left(bc_split *split, uint16_t bin) {
  if (bin == BC_MISSING_BIN)
    split->missing_left = true;
  else
    split->levels[split->level_count++] = bin;
}

/* Both return false only if the row counts rule the feature out here and in all descendants.
 * A team's members must agree on that, so it never depends on the best split so far. */
bool bc_search_ordered(bc_search_state *search, const bc_feature *feature, bc_planes cumulative);
bool bc_search_levels(bc_search_state *search, const bc_feature *feature, bc_planes sums);

/* Searches a run of brief features, those `chosen` unless that is NULL, and updates `live`. */
void bc_search_brief(bc_search_state *search, const bc_feature *features, int32_t count,
                     bc_planes histogram, const uint8_t *chosen, uint8_t *live);

#endif
