// Before anything runs: builds the code that a request names, and refuses a bad file.
#pragma once

#include "engine/plan/combinations.h"

// Builds the workload of these settings, if it is built at all, and prints the compiler's messages.
bool build_workload(const Settings *settings, Error *error);
// The knobs of another workload take effect when the user switches to that, so they are checked
// now.
bool check_other_workloads(const Machine *machine, const Settings *settings, Error *error);

// "gemm does not use --block", for each knob that is given or swept, and that no workload uses.
Notes unused_knobs(const Sweep *sweep);
// Prints those on stderr.
void warn_of_unused_knobs(const Sweep *sweep);
