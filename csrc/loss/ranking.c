/* Equal scores are ranked by a hash of the row, so a file sorted by relevance teaches nothing. */
#include "loss/ranking.h"

#include "base/arena.h"
#include "base/random.h"
#include "kernels/kernels.h"

enum { QUERIES_PER_TASK = 32, SHORT_RUN = 24, FLOAT_ARRAYS = 4 };

typedef struct {
  double score;
  uint32_t luck;
  int32_t row;
} entry;

typedef struct {
  const bc_queries *queries;
  const double *scores;
  int64_t cut;
  double *out;
  const bc_lambdas *lambdas;
  int64_t stride; /* of each scratch array */
  entry *entries; /* two arrays per worker */
  float *floats, *discounts;
} query_job;

BC_INLINE bool ranks_above(entry a, entry b) {
  return (a.score > b.score) | ((a.score == b.score) & (a.luck < b.luck));
}

static void sort_entries(entry *entries, int64_t count, entry *spare) {
  if (count <= SHORT_RUN) {
    for (int64_t i = 1, at; i < count; i++) {
      entry moving = entries[i];
      for (at = i; at && ranks_above(moving, entries[at - 1]); at--) entries[at] = entries[at - 1];
      entries[at] = moving;
    }
    return;
  }
  const int64_t half = count / 2;
  sort_entries(entries, half, spare);
  sort_entries(entries + half, count - half, spare);
  memcpy(spare, entries, (size_t)half * sizeof *spare);
  for (int64_t first = 0, second = half; first < half;) {
    bool second_leads = second < count && ranks_above(entries[second], spare[first]);
    entries[first + second - half] = second_leads ? entries[second] : spare[first];
    second += second_leads;
    first += !second_leads;
  }
}

static const entry *rank_query(const query_job *job, int64_t query, int worker) {
  int32_t *rows = job->queries->rows + job->queries->starts[query];
  const int64_t count = job->queries->starts[query + 1] - job->queries->starts[query];
  entry *entries = job->entries + 2 * worker * job->stride;
  for (int64_t i = 0; i < count; i++)
    entries[i] = (entry){job->scores[rows[i]],
                         bc_random_for_row(0, job->queries->table_rows[rows[i]]), rows[i]};
  sort_entries(entries, count, entries + job->stride);
  for (int64_t i = 0; i < count; i++) rows[i] = entries[i].row;
  return entries;
}

static void sum_gains(void *context, int64_t begin, int64_t end, int worker) {
  const query_job *job = context;
  const bc_queries *queries = job->queries;
  for (int64_t query = begin; query < end; query++) {
    const entry *ranked = rank_query(job, query, worker);
    const int64_t count = queries->starts[query + 1] - queries->starts[query];
    job->out[query] = 0;
    for (int64_t first = 0, rank = 0; first < BC_MIN(count, job->cut); first = rank) {
      double gain = 0, discount = 0;
      do {
        gain += queries->gains[ranked[rank].row];
        discount += rank < job->cut ? queries->discounts[rank] : 0;
      } while (++rank < count && ranked[rank].score == ranked[first].score);
      job->out[query] += gain / (double)(rank - first) * discount;
    }
  }
}

static void query_gradients(const query_job *job, int64_t query, int worker) {
  const bc_lambdas *lambdas = job->lambdas;
  const entry *ranked = rank_query(job, query, worker);
  const int32_t count = (int32_t)(job->queries->starts[query + 1] - job->queries->starts[query]);
  float *scores = job->floats + FLOAT_ARRAYS * worker * job->stride, *gains = scores + job->stride;
  float *gradients = gains + job->stride, *hessians = gradients + job->stride;
  const double per_best = 1 / lambdas->best_gains[query];
  for (int32_t i = 0; i < count; i++) {
    scores[i] = (float)BC_MIN(ranked[0].score - ranked[i].score, 1e30);
    gains[i] = (float)(job->queries->gains[ranked[i].row] * per_best);
  }
  double pull = bc_kernels->rank_pairs(scores, gains, job->discounts, count, lambdas->cut,
                                       gradients, hessians);
  /* A query's say grows only as the logarithm of its pairs' pull, so long ones do not rule. */
  double say = 0, log_of_two = 0x1.62e42fefa39efp-1;
  bc_kernels->logarithms(&(double){1 + pull}, 1, &say);
  say = pull > 0 ? say / log_of_two / pull : 0;
  for (int32_t i = 0; i < count; i++) {
    double factor = lambdas->weights ? say * lambdas->weights[ranked[i].row] : say;
    lambdas->gradients[ranked[i].row] = (float)(gradients[i] * factor);
    lambdas->hessians[ranked[i].row] = (float)(hessians[i] * factor);
  }
}

static void fill_gradients(void *context, int64_t begin, int64_t end, int worker) {
  const query_job *job = context;
  const bc_queries *queries = job->queries;
  for (int64_t query = begin; query < end; query++) {
    if (job->lambdas->best_gains[query] > 0) {
      query_gradients(job, query, worker);
      continue;
    }
    for (int64_t i = queries->starts[query]; i < queries->starts[query + 1]; i++)
      job->lambdas->gradients[queries->rows[i]] = job->lambdas->hessians[queries->rows[i]] = 0;
  }
}

static bc_status run_queries(query_job job, bc_task *task, bc_pool *pool) {
  const bc_queries *queries = job.queries;
  bc_arena arena = {0};
  job.stride = bc_round_up(queries->longest + BC_PAIR_LANES, BC_CACHE_LINE);
  job.entries = BC_TAKE(&arena, entry, 2 * job.stride * bc_pool_size(pool));
  job.floats = BC_TAKE(&arena, float, FLOAT_ARRAYS * job.stride * bc_pool_size(pool));
  job.discounts = BC_TAKE(&arena, float, job.stride);
  const bc_status status = arena.failed ? BC_NO_MEMORY : BC_OK;
  if (status == BC_OK) {
    for (int64_t rank = 0; rank < queries->longest; rank++)
      job.discounts[rank] = (float)queries->discounts[rank];
    bc_pool_run(pool, queries->count, QUERIES_PER_TASK, task, &job);
  }
  bc_arena_free(&arena);
  return status;
}

bc_status bc_discounted_gains(const bc_queries *queries, const double *scores, int64_t cut,
                              double *out, bc_pool *pool) {
  return run_queries((query_job){queries, scores, cut, .out = out}, sum_gains, pool);
}

bc_status bc_rank_gradients(const bc_queries *queries, const bc_lambdas *lambdas, bc_pool *pool) {
  return run_queries((query_job){queries, lambdas->scores, .lambdas = lambdas}, fill_gradients,
                     pool);
}
