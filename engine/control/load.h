// How busy the CPUs are, so that a team on a shared node can keep off those that others use.
#pragma once

#include "engine/machine/machine.h"

// Watches for a tenth of a second, and returns each CPU's busy share; the caller frees it. NULL at
// once where a plan would not heed it.
double *load_sample(const Machine *machine);
