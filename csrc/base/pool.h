/* A small thread pool that lives for one call from Python, so a fork inherits none.
 * The caller takes tasks too: a descheduled worker delays only the task it holds.
 * One thread at a time may run jobs on a pool. A NULL pool runs them serially. */
#ifndef BC_POOL_H
#define BC_POOL_H

#include "base/common.h"

#define BC_MAX_THREADS 256

typedef struct bc_pool bc_pool;

/* Handles items [begin, end). No two running tasks share a `worker`; the caller's is 0. */
typedef void bc_task(void *context, int64_t begin, int64_t end, int worker);

/* Threads start with the first job that has two tasks. NULL when out of memory. */
bc_pool *bc_pool_create(int threads);
void bc_pool_destroy(bc_pool *pool);
int bc_pool_size(const bc_pool *pool);

/* Covers [0, count) with tasks of `grain` items, and returns when all are done.
 * The caller always runs the first. */
void bc_pool_run(bc_pool *pool, int64_t count, int64_t grain, bc_task *task, void *context);

#endif
