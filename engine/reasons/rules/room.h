// Whether threads that are far from their pages could be anywhere else.
#pragma once

#include "engine/reasons/rules/rule.h"

// The largest share of a process's busy threads that the kernel would keep on these CPUs. It goes
// by their masks, and gives each thread a core while there are enough.
double share_with_room(const Case *job, const ProcessView *process, const IdSet *cpus);
