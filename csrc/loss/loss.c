/* Shares rows out among threads. */
#include "loss/loss.h"

#include "kernels/kernels.h"

static int64_t rows_per_task(int32_t outputs) { return BC_BLOCK_ROWS * bc_divide_up(16, outputs); }

static void gradient_rows(void *context, int64_t begin, int64_t end, int worker) {
  (void)worker;
  bc_kernels->gradients(context, begin, end);
}

void bc_gradients(const bc_loss_rows *rows, bc_pool *pool) {
  bc_loss_rows job = *rows;
  bc_pool_run(pool, job.stride, rows_per_task(job.outputs), gradient_rows, &job);
}

typedef struct {
  const double *scores;
  int32_t outputs;
  int64_t count;
  double *out;
} link_job;

static void link_rows(void *context, int64_t begin, int64_t end, int worker) {
  const link_job *job = context;
  (void)worker;
  bc_kernels->probabilities(job->scores + begin, job->outputs, job->count, end - begin,
                            job->out + begin * job->outputs);
}

void bc_probabilities(const double *scores, int32_t outputs, int64_t count, double *out,
                      bc_pool *pool) {
  link_job job = {scores, outputs, count, out};
  bc_pool_run(pool, count, rows_per_task(outputs), link_rows, &job);
}
