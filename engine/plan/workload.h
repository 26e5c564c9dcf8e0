// What planning and explaining need to know of a workload. Running it is engine/workloads' job.
#pragma once

#include "engine/plan/arrays.h"

enum { MOST_LADDER_STEPS = 16 };

// The values that a knob's key steps through.
typedef struct {
  int count;
  const char *values[MOST_LADDER_STEPS];
} Ladder;

void ladder_add(Ladder *ladder, const char *value);

typedef struct {
  bool compute_bound; // GFLOP/s is its figure, rather than GB/s
  // Where the workload's own knobs set the thread count. `plan->threads` is 0 unless it was given.
  bool (*fix_threads)(Plan *plan, Error *error);
  // Resolves the size and the workload's own knobs, and sets the bytes needed.
  bool (*plan)(const Machine *machine, Plan *plan, Error *error);
  // As plan_arrays. NULL if the data is one run of bytes.
  int (*arrays)(const Plan *plan, ArrayShape *arrays);
  // Adds values worth trying for the size and its own knobs.
  void (*suggest)(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder);
} Workload;

extern const Workload *const workloads[WORKLOAD_COUNT];
extern const Workload axpy_workload, gemm_workload, matrix_workload;

// The named choices of a knob, and what else is worth trying on this machine.
Ladder knob_ladder(const Machine *machine, const Settings *settings, KnobId knob);
// Sets a knob as the explorer does, which returns the knobs that hang on it to auto.
void settings_change(Settings *settings, KnobId knob, const char *value);
