// Judges a job whose threads or processes end too soon to be followed for two windows, as those of
// `make -j` do. The few that a look catches stand for the rest. The job's CPU time, which the
// kernel adds up whether we look or not, tells whether they do so fairly.
#pragma once

#include "engine/observe/observer.h"

typedef struct JobTurnover JobTurnover;

// It begins as zeros.
typedef struct {
  JobTurnover *jobs;
  int job_count, looks;
  bool concluded; // the first verdict is no longer being put off
} Turnover;

// CPU time of the targets that belongs to no thread that was followed through the window.
typedef struct {
  double seconds;
  IdSet cpus; // where it may have been spent
} Unfollowed;

// The time since the last look.
typedef struct {
  double seconds;
  double *ran;  // each thread's CPU time, or 0 if it is new
  double *idle; // seconds in which each CPU, by its id, could have taken more work
} Interval;

// Gives a demand to the young
// threads that count as busy. Where work escapes the looks, it first sets the snapshot's progress
// below 1, and after a few more looks gives the job GAP_SHORT_LIVED.
Unfollowed turnover_update(Turnover *turnover, const Reading *reading, const Interval *interval,
                           Snapshot *snapshot);
// Leaves it as zeros.
void turnover_free(Turnover *turnover);
