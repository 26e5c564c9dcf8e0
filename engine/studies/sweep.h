// Measures every combination of some knobs' values. A single run is a sweep with no axes.
#pragma once

#include "engine/control/experiment.h"
#include "engine/plan/combinations.h"

#include <pthread.h>

// Sees every snapshot on the way, with the number of measurements that are done. With several
// ranks, each measurement begins with a planned one, which has the findings on their placement.
typedef void Progress(void *context, int done, const Snapshot *snapshot);

// One trial: its check, so many seconds of timing, and its check again.
Snapshot *sweep_measure(Experiment *experiment, const Settings *settings, double seconds,
                        const atomic_bool *cancel);

// Refuses, before anything runs, a sweep with a combination that cannot work.
bool sweep_check(const Machine *machine, const Sweep *sweep, Error *error);

// What a sweep has measured so far. Another thread may read it at any time, under the lock.
typedef struct {
  pthread_mutex_t lock;
  // For each combination, the medians of its rounds; NULL if it was not reached. During its first
  // round it has the figures so far, with a note that says so.
  Snapshot **list;
  int finished; // measurements
} Results;

// `results` has room for every combination. It ends early if it is cancelled, or (with false) if a
// combination is refused on the way.
bool sweep_run(const Machine *machine, const Sweep *sweep, const atomic_bool *cancel,
               Results *results, Progress *progress, void *context, Error *error);
