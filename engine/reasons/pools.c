#include "engine/reasons/pools.h"

#include "engine/reasons/pinners.h"
#include "engine/reasons/rules/rule.h"

#include <ctype.h>
#include <stdlib.h>

// By its variables, or -1.
static int asked_size(const Runtime *runtime, const char *environment, const Launch *launch) {
  Text name;
  for (const char *names = runtime->variables; words_next(&names, &name);) {
    const char *value = launch_value(launch, environment, name.s);
    long count = value && isdigit((unsigned char)*value) ? strtol(value, NULL, 10) : 0;
    if (count > 0) return (int)MIN(count, INT16_MAX);
  }
  return -1;
}

int pool_size(const Pools *pools, const Pool *pool, const Sizing *sizing) {
  const Runtime *runtime = pool->runtime;
  if (pool->by_option && sizing->option_threads) return sizing->option_threads;
  int asked = asked_size(runtime, sizing->environment, sizing->launch);
  if (asked > 0) return runtime->is_blas && !runtime->serial ? MIN(asked, sizing->cpus) : asked;
  if (runtime->ignores_mask || (pool->by_option && runtime->pool == POOL_SCHEDULER))
    return MAX(pool->size, runtime->ignores_mask ? pools->cpus : pools->threads);
  return runtime->serial ? 1 : sizing->cpus;
}

typedef struct {
  bool main_works;
  bool oldest_works; // of the other threads
} Signs;

static Signs signs_of(const Snapshot *snapshot, const ProcessView *process) {
  Signs signs = {0};
  int oldest = INT32_MAX;
  EACH_THREAD (thread, snapshot, process) {
    if (thread->tid == process->pid) signs.main_works = is_working(thread);
    if (thread->tid == process->pid || thread->tid > oldest) continue;
    oldest = thread->tid;
    signs.oldest_works = is_working(thread);
  }
  return signs;
}

static bool is_present(const Runtime *runtime, const ProcessView *process, int threads) {
  if (runtime->pool == POOL_NONE ||
      (runtime->sole && !words_hold(runtime->programs, process->name)))
    return false;
  if (process->libraries) return runtime_is_loaded(runtime, process->libraries);
  // Without its libraries, a count that the process has obeyed is the only sign.
  return runtime == openmp_in("libgomp") &&
         asked_size(runtime, process->environment, NULL) == threads;
}

// NumPy loads OpenBLAS into most Python programs. Its workers start before any other thread, unless
// another runtime has a pool too.
static bool is_idle(const Pools *pools, const Pool *pool, Signs signs) {
  if (!pool->runtime->is_blas || pool->runtime->pool != POOL_SHARED || pool->size == 1 ||
      pools->threads == 1 || signs.oldest_works)
    return false;
  int largest = 1;
  for (int i = 0; i < pools->count; i++) largest = MAX(largest, pools->list[i].size);
  if (largest > 1 && pools->threads > largest) return false;
  return pools->threads > pool->size || !signs.main_works;
}

static void give_roles(Pools *pools, Signs signs) {
  int largest = 0;
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++) {
    if (pool->runtime->pool != POOL_SCHEDULER) largest = MAX(largest, pool->size);
    // One caller gets no more threads than the team has, unless the program has asked for them.
    if (pool->runtime->pool == POOL_TEAM && pool->runtime->call && signs.main_works &&
        pools->threads > pool->size)
      pools->overridden = pool->runtime;
  }
  for (Pool *pool = pools->list; pool < pools->list + pools->count; pool++) {
    if (pool->size == 1 && pools->threads > 1)
      pool->role = DORMANT;
    else if (pools->threads <= largest)
      pool->role = HOLDS_ALL;
    else
      pool->role = pool->runtime->is_blas ? INNER_POOL : OUTER_POOL;
  }
}

Pools pools_of(const Machine *machine, const Snapshot *snapshot, const ProcessView *process) {
  IdSet mask = process_mask(snapshot, process);
  Pools pools = {.threads = working_threads(snapshot, process),
                 .cpus = MAX(idset_count(&mask), 1),
                 .environment = process->environment};
  // A pool is sized before its threads are pinned, and a forked child has its parent's size.
  Pinning pinning = pinning_of(snapshot, process);
  if ((pools.threads > pools.cpus && pinning.by != PINNED_AT_START) ||
      (pinning.by == PINNED_BY_DRIVER && forked_from(snapshot, process)))
    pools.cpus = MAX(idset_count(&process->cpuset), pools.cpus);
  Signs signs = signs_of(snapshot, process);
  for (const Runtime *runtime = runtimes; runtime->name; runtime++) {
    if (!is_present(runtime, process, pools.threads)) continue;
    Pool pool = {.runtime = runtime,
                 .size = runtime->ignores_mask ? machine->group_count[LEVEL_CORE] : 0,
                 .by_option = words_hold(runtime->programs, process->name) &&
                              asked_size(runtime, process->environment, NULL) < 0};
    pool.size = pool_size(&pools, &pool,
                          &(Sizing){.environment = process->environment, .cpus = pools.cpus});
    if (!is_idle(&pools, &pool, signs)) pools.list[pools.count++] = pool;
    if (runtime->sole) break;
  }
  give_roles(&pools, signs);
  return pools;
}

// The threads that call a pool, if so many work in all.
static int callers_of(const Pool *pool, int threads) {
  return pool->runtime->pool == POOL_TEAM ? (int)divide_up(threads, pool->size)
                                          : MAX(threads - pool->size + 1, 1);
}

static int with_workers(const Pool *pool, int callers, int size) {
  return pool->runtime->pool == POOL_TEAM ? (int)MIN((int64_t)callers * size, INT16_MAX)
                                          : callers + size - 1;
}

// A pool that was not full does not grow.
static int resized(const Pool *pool, int threads, int size) {
  if (threads > pool->size) return with_workers(pool, callers_of(pool, threads), size);
  return threads == pool->size ? size : MIN(threads, size);
}

static const Pool *first_in_role(const Pools *pools, int role) {
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++)
    if ((int)pool->role == role) return pool;
  return NULL;
}

int pools_predict(const Pools *pools, const Sizing *sizing) {
  if (pools->overridden || !pools->threads) return pools->threads;
  const Pool *inner = first_in_role(pools, INNER_POOL), *outer = first_in_role(pools, OUTER_POOL);
  int threads = inner ? callers_of(inner, pools->threads) : pools->threads, most = 0;
  if (outer) threads = resized(outer, threads, pool_size(pools, outer, sizing));
  if (inner) threads = with_workers(inner, threads, pool_size(pools, inner, sizing));
  // Where several may hold the threads, the one that is left largest counts.
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++)
    if (pool->role == HOLDS_ALL && pool->size >= pools->threads)
      most = MAX(most, resized(pool, pools->threads, pool_size(pools, pool, sizing)));
  if (most) threads = most;
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++)
    if (pool->role == DORMANT)
      threads = with_workers(pool, threads, pool_size(pools, pool, sizing));
  return threads;
}

Text pools_text(const Pools *pools) {
  Text names = {""};
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++) {
    const Runtime *runtime = pool->runtime;
    bool may_hold = pool->role == HOLDS_ALL ? pool->size >= pools->threads
                                            : runtime->pool == POOL_SCHEDULER && pool->size > 1;
    // Under PyTorch or numba, OpenMP is not what the user knows.
    if (may_hold && !(runtime->is_openmp && *names.s))
      text_join(&names, " or ", runtime->is_openmp ? "OpenMP" : runtime->name);
  }
  return names;
}

const Runtime *pools_nested(const Pools *pools) {
  const Pool *inner = first_in_role(pools, INNER_POOL);
  return inner && !pools->overridden ? inner->runtime : NULL;
}

bool pools_are_openmp(const Pools *pools) {
  bool found = false;
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++) {
    if (pool->runtime->pool != POOL_TEAM && pool->size > 1) return false;
    found |= pool->runtime->is_openmp && pool->size == pools->threads;
  }
  return found;
}

const Runtime *pools_held_by_mask(const Pools *pools) {
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++)
    if (pool->size == pools->threads && pool_size(pools, pool,
                                                  &(Sizing){.environment = pools->environment,
                                                            .cpus = pools->cpus + 1}) > pool->size)
      return pool->runtime;
  return NULL;
}
