/* Fits one tree after another to gradients, on the threads of one pool. */
#ifndef BC_LEARNER_H
#define BC_LEARNER_H

#include "grow/grower.h"
#include "grow/leaves.h"
#include "grow/refit.h"
#include "sample/sampler.h"

typedef struct bc_learner bc_learner;

typedef struct {
  bc_growth growth;
  const uint8_t *included; /* the rows to learn from; NULL for all */
  bc_constraints constraints;
} bc_learner_settings;

typedef struct {
  float *gradients, *hessians; /* finite; those of rows that are not included get zeroed */
  double *scores;              /* the tree is added to these, for all rows; may be NULL */
  bc_step_rule rule;
  bc_refit refit;
  double learning_rate;
  bc_sampler sampler;
  uint64_t seed;
} bc_lesson;

typedef struct {
  bc_tree tree;         /* valid until the learner's next tree */
  int64_t sampled_rows; /* how many shaped it */
  double promised_gain; /* the gain of its splits on those rows */
} bc_outcome;

/* Lets long work ask whether to stop. Asking may wait for a lock, so it is done seldom. */
typedef struct {
  int (*is_interrupted)(void);
  int64_t cells_since_asking;
} bc_watch;

/* The layout, the pool and the settings' arrays must outlive it. NULL when out of memory. */
bc_learner *bc_learner_create(const bc_layout *layout, const bc_learner_settings *settings,
                              bc_pool *pool);
void bc_learner_destroy(bc_learner *learner);

/* `watch` may be NULL. After a failure, the learner can only be destroyed. */
bc_status bc_learner_fit(bc_learner *learner, const bc_lesson *lesson, bc_watch *watch,
                         bc_outcome *outcome);

#endif
