/* Wide sparse tables have thousands of features with a few bins each, and almost none of them can
 * beat the best split so far. One short pass over the stored bins shows that; only the others get
 * their default bin and cumulative sums, in a copy. */
#include "grow/split.h"
#include "kernels/kernels.h"

typedef struct {
  double rows; /* on the fuller side of the default bin */
  bool may_beat;
} glance;

/* Each bin from `bin` towards the default closes a child that has no default rows. */
BC_INLINE void glance_at_side(const bc_criterion *criterion, bc_bar bar, bc_planes sums,
                              int32_t bin, int32_t default_bin, int step, glance *seen) {
  double gradient = 0, curvature = criterion->l2, rows = 0;
  for (; bin != default_bin; bin += step) {
    gradient += sums.gradient[bin], curvature += sums.hessian[bin], rows += sums.count[bin];
    double distance = gradient - bar.mean * curvature;
    seen->may_beat |= (rows >= criterion->min_rows) &
                      (distance * distance >= bar.height * curvature * (bar.curvature - curvature));
  }
  seen->rows = BC_MAX(seen->rows, rows);
}

static void search_fully(bc_search_state *search, const bc_feature *feature, bc_planes sums) {
  double copy[3][BC_BRIEF_BINS + BC_CACHE_LINE / sizeof(double)] = {{0}};
  const bc_planes own = {copy[0], copy[1], copy[2]};
  bc_kernels->merge(sums, feature->bin_count, own);
  bc_kernels->complete(own, feature->bin_count, feature->implied_bin, &search->total);
  bc_kernels->settle(own, (bc_planes){0}, feature->bin_count, true);
  bc_search_ordered(search, feature, own);
}

void bc_search_brief(bc_search_state *search, const bc_feature *features, int32_t count,
                     bc_planes histogram, const uint8_t *chosen, uint8_t *live) {
  const bc_criterion criterion = *search->criterion;
  bc_bar bar = bc_make_bar(search->total, criterion.l2, bc_score_to_beat(search));
  for (int32_t f = 0; f < count; f++) {
    if (!live[f] || (chosen && !chosen[f])) continue;
    const bc_feature *feature = &features[f];
    const bc_planes sums = bc_planes_from(histogram, feature->offset);
    glance seen = {0, !(bar.height > 0)};
    glance_at_side(&criterion, bar, sums, 1, feature->implied_bin, 1, &seen);
    glance_at_side(&criterion, bar, sums, feature->bin_count - 1, feature->implied_bin, -1, &seen);
    live[f] = seen.rows >= criterion.min_rows;
    if (!seen.may_beat || !live[f]) continue;
    search_fully(search, feature, sums);
    bar = bc_make_bar(search->total, criterion.l2, bc_score_to_beat(search));
  }
}
