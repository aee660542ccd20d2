/* Finds the one test that gains most over several leaves together. It sees one leaf at a time, so
 * their histograms need not all fit in memory:
 *
 *   bc_joint_add for each leaf and feature;
 *   if (bc_joint_list_sets(...)) bc_joint_score_sets for each leaf;
 *   if (bc_joint_choose(...)) bc_joint_apply for each leaf.
 *
 * A leaf that a test cannot split adds nothing to it. Any other adds its gain, less what a split
 * of it must exceed. Gains are not whole numbers, so the leaves must come in a fixed order. */
#ifndef BC_JOINT_H
#define BC_JOINT_H

#include "grow/histogram.h"
#include "grow/split.h"

/* A category's candidates. `bins` is cut into chains, and each start of a chain is a set. */
typedef struct {
  int32_t feature, count, chain_length;
  uint16_t bins[2 * BC_SPLIT_LEVELS];
  double gains[2 * BC_SPLIT_LEVELS];
} bc_level_sets;

typedef struct {
  const bc_layout *layout;
  double *gains[2];    /* by place, with missing values on the right and on the left */
  bc_planes residuals; /* by place: categories' sums once each leaf has taken its own step */
  uint8_t *added;      /* by feature */
  uint8_t *needed;     /* by feature: those that the next pass over the leaves reads */
  int32_t category_count;
  bc_level_sets *categories;
  bc_split test;
} bc_joint_search;

void bc_joint_take(bc_joint_search *joint, bc_arena *arena, const bc_layout *layout);

/* Features may be added side by side. False if row counts rule this one out in all descendants. */
bool bc_joint_add(bc_joint_search *joint, const bc_search_state *leaf, int32_t f, bc_planes sums);

/* False if no category has a candidate. `scratch` is as long as the most bins of one. */
bool bc_joint_list_sets(bc_joint_search *joint, const bc_criterion *criterion, int64_t *scratch);
void bc_joint_score_sets(bc_joint_search *joint, const bc_search_state *leaf,
                         const bc_histogram *histogram);

/* Sets `test`, and clears the sums for the next search. False if no test gains. */
bool bc_joint_choose(bc_joint_search *joint);

/* The test as a split of this leaf. It has no column if the leaf cannot take it. */
bc_split bc_joint_apply(const bc_joint_search *joint, const bc_search_state *leaf,
                        const bc_histogram *histogram);

#endif
