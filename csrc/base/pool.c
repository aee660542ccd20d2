/* Each thread has a lane holding its share of a job's tasks, and steals when that is empty,
 * so the same rows tend to stay in the same core's cache from job to job.
 * A lane's job is read only after claiming one of its tasks, which keeps the job alive. */
#define _GNU_SOURCE
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/arena.h"

/* Jobs come microseconds apart, so idle workers spin, then yield, and only then sleep. */
enum { SPINS_PER_YIELD = 256, YIELDS_BEFORE_SLEEP = 256, YIELDS_BEFORE_PULLING = 16 };

typedef struct {
  bc_task *task;
  void *context;
  int64_t count, grain;
} job;

/* One cache line, since fetching one from another core can take as long as a small task. */
typedef struct {
  _Alignas(BC_CACHE_LINE) _Atomic uint64_t tasks; /* next in the low half, end in the high */
  job job;
  bc_pool *pool;
  pthread_t thread;
  atomic_bool has_left;
} lane;

/* Each worker has its own. In glibc, signalling a shared condition can wait until those
 * woken last time have run, so one stalled worker would hold up the caller. */
typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t wake;
  atomic_bool is_taken;
} bed;

struct bc_pool {
  bc_arena arena;
  int size, started;
  pid_t process;
  lane *lanes;
  bed *beds;
  atomic_int sleepers, caller_core;
  atomic_bool stopping;
  _Alignas(BC_CACHE_LINE) _Atomic int64_t unfinished;
};

#ifdef __linux__
static int current_core(void) { return sched_getcpu(); }

/* In a virtual machine, Linux often starts or wakes a thread on its waker's core and leaves it
 * there for many milliseconds. This moves it once; it may then run anywhere again. */
static void move_off_core(pthread_t thread, int core) {
  cpu_set_t allowed, others;
  if (core < 0 || pthread_getaffinity_np(thread, sizeof allowed, &allowed)) return;
  others = allowed;
  CPU_CLR(core, &others);
  if (!pthread_setaffinity_np(thread, sizeof others, &others))
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

static void pull_to_core(pthread_t thread, int core) {
  cpu_set_t own;
  if (core < 0) return;
  CPU_ZERO(&own);
  CPU_SET(core, &own);
  pthread_setaffinity_np(thread, sizeof own, &own);
}
#else
static void pull_to_core(pthread_t thread, int core) { (void)thread, (void)core; }
static int current_core(void) { return -1; }
static void move_off_core(pthread_t thread, int core) { (void)thread, (void)core; }
#endif

static void wait_briefly(unsigned attempt) {
  if (attempt % SPINS_PER_YIELD == 0) sched_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static bool has_task(uint64_t tasks) { return (uint32_t)tasks < tasks >> 32; }

static void run_task(const job *job, int64_t index, int worker) {
  int64_t begin = index * job->grain;
  job->task(job->context, begin, BC_MIN(begin + job->grain, job->count), worker);
}

static void drain_lanes(bc_pool *pool, int worker) {
  for (int step = 0; step < pool->size; step++) {
    lane *source = &pool->lanes[(worker + step) % pool->size];
    uint64_t tasks = atomic_load(&source->tasks);
    int64_t finished = 0;
    while (has_task(tasks)) {
      if (!atomic_compare_exchange_weak(&source->tasks, &tasks, tasks + 1)) continue;
      run_task(&source->job, (uint32_t)tasks++, worker);
      finished++;
    }
    if (finished) atomic_fetch_sub(&pool->unfinished, finished);
  }
}

static bool is_called(bc_pool *pool, lane *own) {
  return has_task(atomic_load(&own->tasks)) || atomic_load(&pool->stopping);
}

static void wait_for_call(bc_pool *pool, lane *own) {
  for (unsigned attempt = 1; attempt < SPINS_PER_YIELD * YIELDS_BEFORE_SLEEP; attempt++) {
    if (is_called(pool, own)) return;
    wait_briefly(attempt);
  }
  bed *bed = &pool->beds[own - pool->lanes];
  pthread_mutex_lock(&bed->lock);
  atomic_store(&bed->is_taken, true);
  atomic_fetch_add(&pool->sleepers, 1);
  if (!is_called(pool, own)) pthread_cond_wait(&bed->wake, &bed->lock);
  atomic_fetch_sub(&pool->sleepers, 1);
  atomic_store(&bed->is_taken, false);
  pthread_mutex_unlock(&bed->lock);
  int core = atomic_load(&pool->caller_core);
  if (core == current_core()) move_off_core(pthread_self(), core);
}

static void *work(void *argument) {
  lane *own = argument;
  bc_pool *pool = own->pool;
  while (!atomic_load(&pool->stopping)) {
    drain_lanes(pool, (int)(own - pool->lanes));
    wait_for_call(pool, own);
  }
  pthread_mutex_t *lock = &pool->beds[own - pool->lanes].lock;
  pthread_mutex_lock(lock);
  atomic_store(&own->has_left, true);
  pthread_mutex_unlock(lock);
  return NULL;
}

/* A thread that cannot start is no error: the others drain its lane. */
static void start_workers(bc_pool *pool) {
  for (pool->started = 1; pool->started < pool->size; pool->started++) {
    lane *next = &pool->lanes[pool->started];
    next->pool = pool;
    if (pthread_create(&next->thread, NULL, work, next)) break;
    move_off_core(next->thread, current_core());
  }
}

/* A child forked from a callback has the pool but not its threads. */
static bool owns_threads(const bc_pool *pool) { return pool->process == getpid(); }

static void wake_workers(bc_pool *pool) {
  if (!atomic_load(&pool->sleepers) || !owns_threads(pool)) return;
  atomic_store(&pool->caller_core, current_core());
  for (bed *bed = pool->beds + 1; bed < pool->beds + pool->started; bed++) {
    if (!atomic_exchange(&bed->is_taken, false)) continue;
    pthread_mutex_lock(&bed->lock);
    pthread_cond_signal(&bed->wake);
    pthread_mutex_unlock(&bed->lock);
  }
}

/* A worker that is queued behind another process would hold up the caller for a whole time slice,
 * so it ends on the caller's core. The lock keeps it alive while it is moved. */
static void join_workers(bc_pool *pool) {
  unsigned attempt = 1;
  for (lane *own = pool->lanes + 1; own < pool->lanes + pool->started; own++) {
    while (!atomic_load(&own->has_left) && attempt < SPINS_PER_YIELD * YIELDS_BEFORE_PULLING)
      wait_briefly(attempt++);
    pthread_mutex_t *lock = &pool->beds[own - pool->lanes].lock;
    pthread_mutex_lock(lock);
    if (!atomic_load(&own->has_left)) pull_to_core(own->thread, current_core());
    pthread_mutex_unlock(lock);
    pthread_join(own->thread, NULL);
  }
}

bc_pool *bc_pool_create(int threads) {
  bc_arena arena = {0};
  int size = BC_MAX(1, BC_MIN(threads, BC_MAX_THREADS));
  bc_pool *pool = BC_TAKE(&arena, bc_pool, 1);
  lane *lanes = BC_TAKE(&arena, lane, size);
  bed *beds = BC_TAKE(&arena, bed, size);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  *pool =
      (bc_pool){.arena = arena, .size = size, .process = getpid(), .lanes = lanes, .beds = beds};
  for (int worker = 1; worker < size; worker++) {
    pthread_mutex_init(&beds[worker].lock, NULL);
    pthread_cond_init(&beds[worker].wake, NULL);
  }
  return pool;
}

void bc_pool_destroy(bc_pool *pool) {
  if (!pool) return;
  if (owns_threads(pool)) {
    atomic_store(&pool->stopping, true);
    wake_workers(pool);
    join_workers(pool);
    for (int worker = 1; worker < pool->size; worker++) {
      pthread_cond_destroy(&pool->beds[worker].wake);
      pthread_mutex_destroy(&pool->beds[worker].lock);
    }
  }
  bc_arena_free(&pool->arena);
}

int bc_pool_size(const bc_pool *pool) { return pool ? pool->size : 1; }

void bc_pool_run(bc_pool *pool, int64_t count, int64_t grain, bc_task *task, void *context) {
  const job job = {task, context, count, grain};
  const int64_t tasks = bc_divide_up(count, grain), size = bc_pool_size(pool);
  if (size == 1 || tasks <= 1) {
    for (int64_t index = 0; index < tasks; index++) run_task(&job, index, 0);
    return;
  }
  /* Task 0 is the caller's without a claim. Nothing here waits for the stores: a worker that falls
   * asleep just now misses one job, which the others finish. */
  atomic_store_explicit(&pool->unfinished, tasks - 1, memory_order_relaxed);
  for (int64_t worker = size - 1; worker >= 0; worker--) {
    uint64_t first = worker ? (uint64_t)bc_divide_up(tasks * worker, size) : 1;
    uint64_t end = (uint64_t)bc_divide_up(tasks * (worker + 1), size);
    pool->lanes[worker].job = job;
    atomic_store_explicit(&pool->lanes[worker].tasks, end << 32 | first, memory_order_release);
  }
  if (!pool->started && owns_threads(pool)) start_workers(pool);
  wake_workers(pool);
  run_task(&job, 0, 0);
  drain_lanes(pool, 0);
  for (unsigned attempt = 1; atomic_load(&pool->unfinished); attempt++) wait_briefly(attempt);
}
