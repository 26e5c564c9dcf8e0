// The jobs among a snapshot's targets, and the verdict on each.
#pragma once

#include "engine/snapshot/snapshot.h"

// Adds the targets' gaps to the snapshot's, and writes `unseen` anew from those.
void gaps_describe(Snapshot *snapshot);
// For a verdict's line: why there is no all-clear, or else "not seen: pages", or nothing. The
// snapshot, which may be NULL, tells which nodes were not seen.
Text gaps_in_brief(const Snapshot *snapshot, unsigned gaps);
// A target with one of these gaps, and in a scheduler's job if there is such a one; or NULL.
const ProcessView *process_with_gap(const Snapshot *snapshot, unsigned gaps);
