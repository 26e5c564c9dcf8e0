// How much of this machine we may take.
#pragma once

#include "engine/base/text.h"

typedef struct {
  double bytes;
  bool set_by_cgroup;
  char ulimit; // the option of ulimit that sets it, 'v' or 'd'; or 0
} FreeMemory;

typedef struct {
  FreeMemory memory;
  double cpu_quota; // in CPUs; infinity without one
  int granted_cpus; // by a batch scheduler; 0 if none says
  bool masked;      // the start-up mask has fewer CPUs than the cpuset
  bool shared;      // outside a batch job, and other people are here
} Limits;

Limits limits_read(void);
// Under the tightest of the limits: the host's, the cgroups' and this process's ulimits.
FreeMemory memory_available(void);
// The same for one of several processes, which divide the host's and the cgroups' memory equally.
FreeMemory memory_share(int processes);
// Free memory and droppable cache on the node with this id, less the kernel's reserve; or NaN.
double node_available_bytes(int id);

// Data may take 80% of what is available: beyond a limit the kernel does not refuse, it kills.
double memory_budget(double available_bytes);
// "800 MiB: 80% of the 1000 MiB of memory available in this cgroup"
Text memory_budget_text(FreeMemory available);
bool memory_fits(double bytes, FreeMemory available, Error *error);
