// Where a plan would put the threads and the pages.
#pragma once

#include "engine/snapshot/snapshot.h"

// A modelled snapshot, not yet explained.
Snapshot *placed_as_planned(const Machine *machine, const Plan *plan);
// Gives a plan that was made afresh the CPUs of the trial that is running, which may have been
// chosen for being quiet.
void plan_pin_as_seen(const Machine *machine, Plan *plan, const Snapshot *seen);
