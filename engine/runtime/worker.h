// One thread of a team, as the job that it runs sees it.
#pragma once

#include "engine/plan/plan.h"

#include <stdalign.h>
#include <stdatomic.h>

// What a worker did in its traced steps. The observer empties it.
typedef struct {
  _Atomic int64_t work; // in the workload's own units
  _Atomic int64_t nanoseconds[ACTIVITY_COUNT];
  _Atomic int64_t *traffic; // bytes, by the node that holds them; one more entry for "not known"
} Tally;

typedef struct Barrier Barrier;

typedef struct {
  alignas(CACHE_LINE) int index;
  int count;
  int position; // its place in topology order, and so which part of the data is its own
  Barrier *everyone;
  const atomic_bool *cancel;
  double spin_seconds; // at a barrier, before it sleeps
  bool tracing;        // only a few steps are, so that keeping the tally costs nothing
  Activity activity;
  double activity_began;
  Tally tally;
} Worker;

static inline void tally_add(_Atomic int64_t *counter, int64_t amount) {
  atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static inline bool worker_cancelled(const Worker *worker) {
  return atomic_load_explicit(worker->cancel, memory_order_relaxed);
}

static inline void worker_did(Worker *worker, int64_t work) {
  if (worker->tracing) tally_add(&worker->tally.work, work);
}

// Charges the time so far to the present activity, and returns that activity.
static inline Activity worker_turn_to(Worker *worker, Activity next) {
  Activity previous = worker->activity;
  worker->activity = next;
  if (!worker->tracing) return previous;
  double now = clock_now();
  tally_add(&worker->tally.nanoseconds[previous], (int64_t)(1e9 * (now - worker->activity_began)));
  worker->activity_began = now;
  return previous;
}

static inline void worker_trace(Worker *worker, bool tracing) {
  worker->tracing = tracing;
  if (tracing) worker->activity_began = clock_now();
}
