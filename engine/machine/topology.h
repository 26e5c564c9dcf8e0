// From hwloc's objects to a machine.
#pragma once

#include "engine/machine/machine.h"

#include <hwloc.h>

// The CPUs, nodes, GPUs and cpuset. Limits and abilities are left for the caller.
Machine *topology_read(hwloc_topology_t topology, Error *error);
