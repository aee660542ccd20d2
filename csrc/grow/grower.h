/* Decides a tree's shape from histograms alone. It never sees a row, so whoever owns the rows
 * drives it:
 *
 *   for (more = bc_grower_start(...); more; more = bc_grower_next(grower)) {
 *     carry out grower->request;
 *     bc_grower_search(...) over all features, on any threads;
 *   }
 */
#ifndef BC_GROWER_H
#define BC_GROWER_H

#include "grow/constraints.h"
#include "grow/joint.h"
#include "grow/shape.h"

typedef struct {
  /* First, if `node` is set, split the rows of `parent` and give `new_leaf` those going right. */
  const bc_node *node;
  const uint16_t *levels;
  int32_t parent, new_leaf;
  /* Then sum the rows of `leaf` for the `live` features. */
  int32_t leaf;
  const uint8_t *live;
  bc_planes sums;
  bc_sums_form form; /* set by whoever sums; never fleeting in a joint search */
} bc_request;

/* The leaf being summed, and its sibling if that follows by subtraction. */
enum { BC_SUMMED, BC_DERIVED };

typedef struct {
  _Alignas(BC_CACHE_LINE) bc_search_state of[2];
} bc_grower_worker;

typedef struct {
  const bc_layout *layout;
  bc_shape shape;
  bc_constraints constraints;
  bool narrows_features; /* a node may not use all of its tree's */
  int worker_count;
  bc_grower_worker *workers;
  bc_histogram_store store;
  bc_leaf *leaves;
  uint8_t *tree_features, *node_features[2];
  uint8_t *root_live;     /* those of the tree that have enough rows to be split on */
  uint8_t *path_sets;     /* by leaf: the constraints' sets that hold every column above it */
  bc_joint_search *joint; /* if set, searches add to it, and find no split for each leaf */

  bc_criterion criterion; /* in quanta */
  uint64_t seed;
  bc_request request;
  bc_leaf *current[2], *waiting;
  bool searching[2];
} bc_grower;

void bc_grower_take(bc_grower *grower, bc_arena *arena, const bc_layout *layout,
                    const bc_growth *growth, const bc_constraints *constraints, int worker_count);

bool bc_grower_start(bc_grower *grower, const bc_criterion *criterion, bc_sums total,
                     uint64_t seed);
void bc_grower_search(bc_grower *grower, bc_planes sums, int32_t first_feature, int32_t end_feature,
                      int worker);
bool bc_grower_next(bc_grower *grower);

/* The parts of a step, for other orders of growth. Those that return true have made a request. */

/* Carries out `leaf->split`, and asks for the sums of the children that can split. */
bool bc_grower_split(bc_grower *grower, bc_leaf *leaf);
/* Asks for the second of those children, if subtraction could not give its sums. */
bool bc_grower_request_waiting(bc_grower *grower);
/* Asks for these features' sums of a leaf that has lost its histogram, with no search. */
void bc_grower_request_again(bc_grower *grower, bc_leaf *leaf, const uint8_t *features);
/* A search of the leaf that has found nothing yet, and has no scratch. */
bc_search_state bc_grower_new_search(const bc_grower *grower, const bc_leaf *leaf);

#endif
