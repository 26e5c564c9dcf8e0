// Before anything runs: builds the code that a request names, and refuses a bad file.
#pragma once

#include "engine/plan/plan.h"

// Builds the workload of these settings, if it is built at all, and prints the compiler's messages.
bool build_workload(const Settings *settings, Error *error);
// The knobs of another workload take effect when the user switches to that, so they are checked
// now.
bool check_other_workloads(const Machine *machine, const Settings *settings, Error *error);
