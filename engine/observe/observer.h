// Follows threads of any process from one reading to the next, and the load on every CPU. It reads
// nothing itself (look.h does), so it can be tested on readings that were captured or made up.
#pragma once

#include "engine/machine/cgroup.h"
#include "engine/observe/proc.h"
#include "engine/snapshot/snapshot.h"

// The kernel's counters at one moment.
typedef struct {
  double time;
  double own_seconds;     // of CPU, that the reading thread has used
  ThreadReading *threads; // one for each of a snapshot's; zeros for one that has gone
  IdSet *masks;           // of the same
  CpuReading *cpus;       // one for each of the machine's
  IdSet tickless;         // CPUs on which a lone thread's run time may lag by a second (nohz_full)
} Reading;

// All zeros.
Reading reading_create(const Machine *machine, int thread_count);
void reading_free(Reading *reading);

typedef struct Observer Observer;

Observer *observer_create(const Machine *machine);
void observer_free(Observer *observer);

// Fills in what the kernel did with the threads that the snapshot names, and the load on the CPUs.
// Shares of time cover about the last second, and need an earlier reading.
void observer_update(Observer *observer, const Reading *reading, Snapshot *snapshot);
// Zeros if the thread was not in the last reading.
ThreadReading observer_last_reading(const Observer *observer, int tid);
// The next reading starts afresh: what came before says nothing about what follows.
void observer_forget(Observer *observer);

// For other people's threads: drops those that have gone, and marks the busy ones, which go first.
void settle_threads(Snapshot *snapshot);

// Follows how often a process's cgroup runs out of its CPU quota. It begins as zeros.
typedef struct {
  double periods, throttled_periods; // at the last reading
  double recent_periods, recent_throttled;
  bool begun;
} Throttle;

// The recent share of periods in which it ran out; NaN until enough have passed.
double throttle_update(Throttle *throttle, const Quota *now);
