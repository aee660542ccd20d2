/* One round of boosting: a tree for each output, added to the scores.
 * With enough outputs each thread fits whole trees alone, which needs no waiting between splits. */
#ifndef BC_ROUND_H
#define BC_ROUND_H

#include "grow/learner.h"

typedef struct {
  bc_arena arena;
  bc_pool *pool;
  int32_t outputs, learner_count;
  bc_learner **learners;
  bc_arena *trees;      /* by learner: copies of the trees it fitted in the last round */
  bc_outcome *outcomes; /* by output; valid until the next round */
} bc_round;

/* NULL when out of memory. */
bc_round *bc_round_create(const bc_layout *layout, const bc_learner_settings *settings,
                          int32_t outputs, bc_pool *pool);
void bc_round_destroy(bc_round *round);

/* Takes a lesson for each output.
 * In a long round the calling thread asks `is_interrupted` now and then. If that is true, the rest
 * of the round is skipped, which leaves the outcomes and scores unusable. */
bc_status bc_round_run(bc_round *round, const bc_lesson *lessons, int (*is_interrupted)(void));

#endif
