// What a sweep has measured, and which of its settings won.
#pragma once

#include "engine/plan/combinations.h"
#include "engine/snapshot/snapshot.h"

#include <pthread.h>

// One measurement of a combination.
typedef struct {
  Rates rates;
  double setup_seconds;
  bool stands_for_all; // the rounds of its combination: its snapshot is the one that is kept
} Measurement;

// Another thread may read it at any time, under the lock.
typedef struct {
  pthread_mutex_t lock;
  Sweep sweep;
  // For each combination, the medians of its rounds; NULL if it was not reached. During
  // its first round it has the figures so far.
  Snapshot **list;
  Measurement *measurements; // in the order in which they were made
  int finished;
} Results;

// Takes over the sweep. Both leave the lock alone.
void results_begin(Results *results, const Sweep *sweep);
void results_end(Results *results);

const Rates *results_rates(const Results *results, int combination);
// How many there are, up to the first that is missing.
int results_count(const Results *results);

typedef struct {
  int best, runner_up; // combinations; -1 unless two can be compared
  bool by_time;        // for each element, rather than by the workload's metric
  double lead, noise;  // as shares; the noise is NaN if there are too few timings to tell
} Ranking;

Ranking results_rank(const Results *results);

// Both are empty without a winner, and the second for a model.
typedef struct {
  Text winner; // "threads 2, at 44 GB/s"
  Text lead;   // "Its lead of 9% over ..."
} SweepVerdict;

SweepVerdict results_judge(const Results *results);
// The two as one text.
Text results_verdict(const Results *results);

// The document of a run, a result at a time, since a sweep may have thousands.
void results_write_json(FILE *out, const Machine *machine, const Results *results);
