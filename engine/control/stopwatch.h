// Times a workload's steps on a team or a GPU, and keeps the most recent timings.
#pragma once

#include "engine/workloads/common/executor.h"

enum { KEPT_TIMINGS = 32 };

typedef struct {
  int64_t repeats; // a short step is repeated within one timing
  bool warm;
  int count;
  double seconds;              // of all timings that were kept
  Rates timings[KEPT_TIMINGS]; // a ring
} Stopwatch;

// Makes one timing of about `seconds`, or of one step if that is longer. It is dropped if it was
// warm-up, or if the process was stopped meanwhile. False if cancelled, or if the GPU failed.
bool stopwatch_time(Stopwatch *stopwatch, Lab *lab, const Executor *executor, void *state,
                    double seconds);
// Over the timings from number `first` on, as far as they are still kept.
Rates stopwatch_rates(const Stopwatch *stopwatch, const Workload *workload, int first);

// Leaves SIGCONT pending, which is how a stop is noticed. Call it before there are threads.
void stopwatch_notice_stops(void);
