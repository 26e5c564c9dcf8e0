// How full each NUMA node's memory is, and how fast its CPUs are clocked.
#pragma once

#include "engine/snapshot/snapshot.h"

#define SYSTEM_DEVICES "/sys/devices/system"

// Fills one for each of the machine's NUMA nodes, as far as the kernel tells.
void node_use_read(const Machine *machine, const char *devices, const CpuView *loads,
                   NodeUse *uses);
