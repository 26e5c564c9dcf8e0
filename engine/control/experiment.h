// Runs one trial after another on a team, and turns what it observes into snapshots. The explorer
// and `run` both go through it, so they give the same figures. All calls are from one thread.
#pragma once

#include "engine/workloads/common/executor.h"

#include <stdatomic.h>

typedef struct Experiment Experiment;

// Takes over the snapshot.
typedef void Publish(void *context, Snapshot *snapshot);

// `publish` is called a few times a second from within the calls below. Setting `*cancel`, from any
// thread, makes them return soon; the trial is then over.
Experiment *experiment_open(const Machine *machine, const atomic_bool *cancel, Publish *publish,
                            void *context);
void experiment_close(Experiment *experiment);

// Later trials run this in place of their workload's own, unless it is NULL.
void experiment_use(Experiment *experiment, const Executor *executor);
// Ends the previous trial; then builds, plans, pins, places the data and checks one step.
void experiment_start(Experiment *experiment, const Settings *settings, unsigned trial);
// These two need PHASE_RUNNING. The first returns the seconds that have been measured so far.
double experiment_time(Experiment *experiment, double seconds);
void experiment_check(Experiment *experiment);
void experiment_pause(Experiment *experiment, unsigned trial);

// The executor's, or NULL unless a trial is in place.
const void *experiment_state(const Experiment *experiment);
Phase experiment_phase(const Experiment *experiment);
Snapshot *experiment_look(Experiment *experiment);
