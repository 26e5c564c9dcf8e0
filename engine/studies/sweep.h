// Takes a sweep through its combinations and rounds. What is measured, and how, is the caller's
// affair. A single run is a sweep with no axes.
#pragma once

#include "engine/snapshot/results.h"

// Returns the measurement of some settings, or NULL to end the sweep.
typedef Snapshot *Measurer(void *context, const Settings *settings);
// False if it was ended early.
bool sweep_run(Results *results, Measurer *measure, void *context);

// The same, step by step, for a caller that cannot wait:

// What is to be measured now. False when the sweep is over.
bool sweep_next(const Results *results, Settings *settings);
// The figures so far, to stand in its first round until the measurement ends. NULL withdraws them.
// Both take over the snapshot.
void sweep_note(Results *results, Snapshot *interim);
// Ends the measurement.
void sweep_keep(Results *results, Snapshot *measured);
