// Which of two trials is faster. The headline usually says so. But GB/s favours the code that moves
// more bytes for one and the same problem, so where a knob changes those, the time decides.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct {
  const Settings *asked;
  const Rates *rates;
  double elements; // as snapshot_elements gives them
} Contender;

typedef struct {
  double speedup;
  bool by_time; // for each element, and that differs from what the headlines say
  bool clear;   // it exceeds the noise
} Comparison;

Comparison compare_trials(Contender trial, Contender reference);

// What the size came to, or 1 if that is not one number.
double snapshot_elements(const Snapshot *snapshot);

// A time can be compared only if no knob of the first kind differs.
bool knob_changes_problem(KnobId knob);
bool knob_changes_bytes(KnobId knob, const Workload *workload);
