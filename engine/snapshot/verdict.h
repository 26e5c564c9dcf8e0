// The findings and gaps of a whole run. One counts if it filled a tenth of the run in all, and a
// finding also if it lasted 5 s at a stretch: bursts add up, but a start-up phase is no fault. Each
// is followed by its job and its cause, whichever processes have it.
#pragma once

#include "engine/snapshot/snapshot.h"

#define LASTING_SECONDS 5.0
#define LASTING_SHARE 0.1

typedef struct Verdict Verdict;

Verdict *verdict_create(void);
void verdict_free(Verdict *verdict);
// Snapshots come diagnosed, and in the order of time.
void verdict_add(Verdict *verdict, Snapshot *snapshot);

// What has lasted.
typedef struct {
  Findings findings; // which the caller frees
  unsigned gaps;
} Summary;

Summary verdict_so_far(const Verdict *verdict);
// The most telling snapshot, with what has lasted in place of its own findings and gaps; the caller
// frees it. NULL if no process was seen for long enough to judge it.
Snapshot *verdict_close(Verdict *verdict);
// What stands for it then: a copy of the last look, which says that it was not judged.
Snapshot *snapshot_unjudged(const Machine *machine, const Snapshot *last);
// As verdict_close, with a summary of more looks than were added. It takes over the findings.
Snapshot *verdict_close_as(Verdict *verdict, Summary summary);
