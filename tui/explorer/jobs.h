// Watching a job, and re-pinning it.
#pragma once

#include "tui/explorer/explorer.h"

// With no targets, it goes back to the monitor.
void jobs_watch(Explorer *explorer, const Targets *targets);

void jobs_watch_process(Explorer *explorer, const Listed *process);
void jobs_watch_ours(Explorer *explorer);
// Shows the plan. Nothing moves until the user agrees.
void jobs_propose_repin(Explorer *explorer);
void jobs_undo_repin(Explorer *explorer);
