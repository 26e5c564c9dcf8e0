// Building the workload again, when its source file is saved or a key asks for it.
#pragma once

#include "tui/explorer/explorer.h"

// Notes the state of the files that were built at the start, some of which are shown only later.
void sources_begin(Explorer *explorer);
// Starts a trial of a new build. The old one stays among the trials, and undoing returns to the
// last that gave a rate.
void sources_rebuild(Explorer *explorer);
// Looks at the file, and does that if it has been saved. Returns whether it has.
bool sources_follow(Explorer *explorer, double now);
