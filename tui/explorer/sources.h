// Building the workload again, when its source file is saved or a key asks for it.
#pragma once

#include "tui/explorer/explorer.h"

// Starts a trial of a new build. The old one stays among the trials, and undoing returns to it.
void sources_rebuild(Explorer *explorer);
// Looks at the file, and does that if it has been saved. Returns whether it has.
bool sources_follow(Explorer *explorer, double now);
