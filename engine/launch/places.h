// OpenMP's lists of places.
#pragma once

#include "engine/base/idset.h"

// The CPUs that a value of OMP_PLACES or GOMP_CPU_AFFINITY names by number, as in "{0:2}:4:2" or
// "0 2-6:2". It ends at a newline. The set is empty for a name such as "cores".
IdSet places_cpus(const char *value);
// The count in "cores(4)", or -1.
int places_count(const char *value);
