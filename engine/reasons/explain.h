// Says what a snapshot shows, and what to try. Pure: it knows only what the snapshot holds.
#pragma once

#include "engine/snapshot/snapshot.h"

// Sets the snapshot's findings and its explanation, and adds any further faults to its notes.
void explain(const Machine *machine, Snapshot *snapshot);
// What a plan would give, explained.
Snapshot *model_snapshot(const Machine *machine, const Plan *plan);
