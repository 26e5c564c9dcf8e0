// The kernel's software events as a sampler: a CPU-time clock, and page faults. They need no
// hardware counter, and no privilege while perf_event_paranoid is 2 or less.
#pragma once

#include "engine/base/idset.h"
#include "engine/observe/sampler/event.h"

typedef struct Perf Perf;

// `shares` is how many samplers on this node divide the memory that the user may lock.
Perf *perf_create(double hertz, int shares);
void perf_free(Perf *perf);

// Follows a process from its next exec on, with all that it starts. `usable` are the CPUs on which
// it is expected.
bool perf_follow_program(Perf *perf, int pid, const IdSet *cpus, const IdSet *usable, Error *error);
// Follows one thread that runs already. The error is empty if it has gone.
bool perf_follow_thread(Perf *perf, int tid, Error *error);
bool perf_follows_thread(const Perf *perf, int tid);

// Sleeps until a buffer fills, the descriptor is readable or the time has passed.
void perf_wait(Perf *perf, int descriptor, double seconds);
void perf_drain(Perf *perf, EventSink *sink, void *context);
// A page fault takes the program half as long again if it is reported.
void perf_report_faults(Perf *perf, FaultDetail detail);
// Because a buffer was full. Other events may be among them.
int64_t perf_lost_ticks(const Perf *perf);
