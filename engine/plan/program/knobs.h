// The user's program as a workload. It has the knobs that act on it from outside, and the default
// of each is "given": whatever the command does by itself.
#pragma once

#include "engine/plan/workload.h"

#define AS_GIVEN "given"

#define KNOB_RANKS knob_named("ranks")
#define KNOB_WAIT knob_named("wait")
#define KNOB_MALLOC knob_named("malloc")

// What it is judged by. Figures of two kinds cannot be compared, so each makes a workload.
typedef enum {
  BY_SPEEDUP,
  BY_MATCHES,
  BY_REGIONS,
  BY_EFFICIENCY,
  PROGRAM_METRIC_COUNT
} ProgramMetric;

// They are not among `workloads`.
extern const Workload program_workloads[PROGRAM_METRIC_COUNT];
// After the workloads.
void program_knobs_register(void);

Settings program_settings(ProgramMetric metric);
bool settings_are_of_program(const Settings *settings);
// The count of threads or ranks; 0 for as given.
int settings_count(const Settings *settings, KnobId knob);
// "threads 2, pin numa", or "as given".
Text program_label(const Settings *settings);

// Refuses a value that no program can have on this machine.
bool program_knobs_possible(const Machine *machine, const Settings *settings, Error *error);
// Whether they differ in a knob that acts only as a program starts.
bool needs_other_start(const Settings *from, const Settings *to);
// Whether a program that was started with the first settings cannot be given the second as it runs.
// Their `rebuilds` count its restarts.
bool needs_restart(const Settings *started, const Settings *wanted);
