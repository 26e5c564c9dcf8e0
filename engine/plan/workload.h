// A workload, as the rest of the program knows it. Each lives in a folder of engine/workloads, and
// is handed down by the list there. docs/architecture.md has a whole small one.
#pragma once

#include "engine/plan/arrays.h"

enum { MOST_LADDER_STEPS = 16 };

// The values that a knob's key steps through.
typedef struct {
  int count;
  const char *values[MOST_LADDER_STEPS];
} Ladder;

void ladder_add(Ladder *ladder, const char *value);

// The general knobs that choose among the code in kernels/.
#define KNOBS_OF_GPU_AND_BLAS "gpu device host-memory blas"
#define KNOBS_OF_OUR_KERNELS KNOBS_OF_GPU_AND_BLAS " type impl isa"

// Only the name, the summary, the metric, the sizes, `plan` and the executor must be given.
struct Workload {
  const char *name, *summary;
  const Metric *metric;

  const Knob *knobs;            // its own, ending with {0}
  bool only_own_knobs;          // and those take the place of any general ones with their names
  const char *unused_knobs;     // of those, and of the general ones
  const char *needed_knob;      // until that is given, the explorer does not offer the workload
  const char *optional_choices; // of the general knobs: those that it has
  // Those that change the bytes of one and the same problem, so that the time decides.
  const char *timed_knobs;
  const char *sizes;          // how the size is written
  int64_t least_size;         // of a sweep over sizes; 0 where they are footprints
  bool shows_each_array;      // in a model too, where one strip would stand for all
  const char *const *example; // a file to start from, for --template

  // Where its own knobs set the thread count. `plan->threads` is 0 unless that was given.
  bool (*fix_threads)(Plan *plan, Error *error);
  // Resolves the size and its own knobs, and sets the demand and the arrays. It runs nothing.
  bool (*plan)(const Machine *machine, Plan *plan, Error *error);
  // Adds values worth trying for the size and its own knobs.
  void (*suggest)(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder);

  // The layers above define these.
  const struct Executor *executor; // workloads/common/executor.h: its run and its check
  const struct Facts *facts;       // snapshot/facts.h: its own fields
  const struct Reasons *reasons;   // reasons/reasons.h
};

// With its knobs. Before there are threads, and before any settings are made.
void workload_add(const Workload *workload);
// In the order in which they were added. The first is the default.
extern const Workload *workloads[MOST_WORKLOADS];
extern int workload_count;
// Stands for one that a later version has stored. It has no place among them, and cannot run.
extern const Workload unknown_workload;

// By its name; `unknown_workload` if there is none.
const Workload *workload_named(const char *name);

// The knob's record, as that workload means it.
const Knob *knob_in(KnobId knob, const Workload *workload);
bool knob_applies(KnobId knob, const Workload *workload);
// False if the value is an optional choice that the workload lacks.
bool workload_has_value(const Workload *workload, KnobId knob, const char *value);
bool workload_is_offered(const Workload *workload, const Settings *settings);
// Whether a workload that is offered uses it. Beside the user's program, no other is.
bool knob_is_offered(KnobId knob, const Settings *settings);
// Whether the value of another knob leaves it without effect.
bool knob_is_overridden(const Settings *settings, KnobId knob);
// Lists those that act with these settings, or have been changed, in the order in which they are
// shown. Returns how many there are.
int knobs_in_use(const Settings *settings, KnobId *used);
// The file that the workload is built from, or NULL.
const char *settings_source(const Settings *settings);

// The file that gives it its data and its size, or NULL.
const char *settings_data_file(const Settings *settings);

// The named choices of a knob, and what else is worth trying on this machine.
Ladder knob_ladder(const Machine *machine, const Settings *settings, KnobId knob);
// Sets a knob as the explorer does, which returns the knobs that hang on it to auto.
void settings_change(Settings *settings, KnobId knob, const char *value);
// Changes to a workload that uses the knob, unless the present one does.
void settings_turn_to_user_of(Settings *settings, KnobId knob);
