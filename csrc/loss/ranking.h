/* LambdaRank's gradients and the discounted cumulative gain, a query at a time. */
#ifndef BC_RANKING_H
#define BC_RANKING_H

#include "base/pool.h"

typedef struct {
  int64_t count, longest;
  const int64_t *starts;      /* query q has rows[starts[q]] up to rows[starts[q + 1]] */
  int32_t *rows;              /* left in ranked order, which makes the next sort quick */
  const double *gains;        /* by row */
  const double *discounts;    /* by rank, `longest` of them */
  const uint32_t *table_rows; /* each row's number in the whole table, which breaks ties */
} bc_queries;

/* Each query's gain in its first `cut` ranks. Rows with equal scores share their discounts. */
bc_status bc_discounted_gains(const bc_queries *queries, const double *scores, int64_t cut,
                              double *out, bc_pool *pool);

typedef struct {
  const double *scores, *weights; /* by row; `weights` may be NULL */
  const double *best_gains;       /* by query: the discounted gain of the best order */
  int32_t cut;                    /* a pair counts if either row ranks above this */
  float *gradients, *hessians;
} bc_lambdas;

bc_status bc_rank_gradients(const bc_queries *queries, const bc_lambdas *lambdas, bc_pool *pool);

#endif
