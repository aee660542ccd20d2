#include "grow/partition.h"

#include "kernels/kernels.h"
#include "predict/test.h"

/* Below this, waking another thread takes longer than the work. */
enum { PARALLEL_ROWS = 4096, CHUNK_ROWS = 1024 };

typedef struct {
  bc_shards *shards;
  const bc_column *column;
  const bc_test *test;
  int32_t leaf, new_leaf;
} split_job;

int32_t bc_split_row_list(const bc_column *column, const bc_test *test, uint32_t *rows,
                          int32_t count, uint32_t *spare) {
  uint16_t scratch[CHUNK_ROWS + BC_CACHE_LINE];
  int32_t lefts = 0;
  for (int64_t done = 0; done < count; done += CHUNK_ROWS) {
    int32_t size = (int32_t)BC_MIN(CHUNK_ROWS, count - done);
    const void *bins = bc_column_gather(column, rows + done, size, scratch);
    lefts +=
        bc_kernels->split_rows(test, bins, rows + done, size, rows + lefts, spare + (done - lefts));
  }
  memcpy(rows + lefts, spare, (size_t)(count - lefts) * sizeof *rows);
  return lefts;
}

static int32_t split_excess(const split_job *job, bc_excess *excess, int32_t count) {
  int32_t lefts = 0;
  for (int32_t i = 0; i < count; i++) {
    bc_excess current = excess[i];
    excess[i] = excess[lefts];
    excess[lefts] = current;
    lefts += !bc_goes_right(job->test, bc_column_at(job->column, current.row));
  }
  return lefts;
}

static void split_shards(void *context, int64_t begin, int64_t end, int worker) {
  const split_job *job = context;
  (void)worker;
  for (bc_shard *shard = job->shards->shards + begin; begin < end; begin++, shard++) {
    bc_range whole = shard->ranges[job->leaf], left = whole;
    left.count = bc_split_row_list(job->column, job->test, job->shards->rows + whole.begin,
                                   whole.count, job->shards->spare + shard->first_row);
    if (whole.excess_count)
      left.excess_count = split_excess(job, shard->excess + whole.excess_begin, whole.excess_count);
    shard->ranges[job->leaf] = left;
    shard->ranges[job->new_leaf] =
        (bc_range){whole.begin + left.count, whole.count - left.count,
                   whole.excess_begin + left.excess_count, whole.excess_count - left.excess_count};
  }
}

void bc_shards_split(bc_shards *shards, const bc_column *column, const bc_test *test, int32_t leaf,
                     int32_t new_leaf, bc_pool *pool) {
  split_job job = {shards, column, test, leaf, new_leaf};
  bool parallel = bc_leaf_rows(shards, leaf) >= PARALLEL_ROWS;
  bc_pool_run(parallel ? pool : NULL, shards->count, 1, split_shards, &job);
}
