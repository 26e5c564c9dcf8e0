// Watching a job, and re-pinning it.
#pragma once

#include "tui/explorer/explorer.h"

// With no targets, it goes back to the monitor.
void jobs_watch(Explorer *explorer, const Targets *targets);

void jobs_watch_process(Explorer *explorer, const Listed *process);
void jobs_watch_ours(Explorer *explorer);
// Whether the watched job's first finding is about its threads' CPUs, and r would move them.
bool jobs_can_repin(const Scene *scene);
// Shows the plan. Nothing moves until the user agrees.
void jobs_propose_repin(Explorer *explorer);
void jobs_undo_repin(Explorer *explorer);
