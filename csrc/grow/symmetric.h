/* Steps a grower so that all nodes of a level share one test. It stands in for bc_grower_next.
 * A leaf that cannot take its level's test stays a leaf. */
#ifndef BC_SYMMETRIC_H
#define BC_SYMMETRIC_H

#include "grow/grower.h"

/* Each is a pass over a level's leaves. Splitting them searches their children. */
typedef enum { BC_SPLITTING, BC_SCORING_SETS, BC_APPLYING } bc_pass;

typedef struct {
  bc_grower *grower;
  bc_joint_search joint;
  bc_leaf **leaves, **children; /* of this level and the next, those that may split */
  int32_t leaf_count, child_count, done;
  bc_pass pass;
  bool borrowed; /* the next leaf's histogram was summed for this pass alone */
} bc_symmetric;

/* From then on the grower's searches add to `joint`. */
void bc_symmetric_take(bc_symmetric *symmetric, bc_arena *arena, bc_grower *grower);

/* Call it until it returns false, which leaves it ready for the next tree. */
bool bc_symmetric_next(bc_symmetric *symmetric);

/* Where a feature has no missing values, sends them to the side with more of the level's rows. */
void bc_symmetric_align_missing(bc_tree *tree, const bc_layout *layout);

#endif
