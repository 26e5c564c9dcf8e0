// The settings of a sweep: every combination of some knobs' values.
#pragma once

#include "engine/plan/workload.h"

enum { COMBINATION_LIMIT = 10000 };
enum { USUAL_SECONDS = 2 }; // of each measurement of run

typedef struct {
  KnobId knob;
  int count;
  const char **values;
} Axis;

typedef struct {
  Settings base;
  Axis axes[MOST_KNOBS]; // the first varies slowest
  int axis_count, combinations;
  int rounds;
  double seconds; // of each measurement
} Sweep;

Sweep sweep_create(const Settings *base, double seconds, int rounds);
// "KNOB=V1,V2,...", or with semicolons where the values hold commas. A count may be a range, 1-8.
bool sweep_add_axis(Sweep *sweep, const char *written, Error *error);
void sweep_add_ladder(Sweep *sweep, KnobId knob, const Ladder *ladder);
void sweep_free(Sweep *sweep);
bool sweep_varies(const Sweep *sweep, KnobId knob);

Settings sweep_combination(const Sweep *sweep, int index);
// Which of an axis's values a combination has.
int sweep_position(const Sweep *sweep, const Axis *axis, int combination);
// "threads 2, pin numa". `omitted` may be NULL.
Text sweep_label(const Sweep *sweep, int combination, const Axis *omitted);

// standard_sweeps.c: those of the explorer, fitted to a machine.
typedef enum { SWEEP_THREADS, SWEEP_SIZE, SWEEP_PLACEMENT, SWEEP_COUNT } StandardSweep;
Sweep sweep_standard(const Machine *machine, const Settings *settings, StandardSweep kind);
