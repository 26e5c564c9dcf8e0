// The limits of a process's control groups, v1 or v2. A limit can sit on any ancestor.
#pragma once

#include "engine/base/idset.h"

typedef enum {
  CONTROLLER_CPU,
  CONTROLLER_CPUSET,
  CONTROLLER_MEMORY,
  CONTROLLER_PRESSURE, // version 2 has these files, whatever controllers it has
  CONTROLLER_COUNT
} CgroupController;

// A group, as a directory of this process's mounts.
typedef struct {
  const char *directory; // interned; NULL if it cannot be seen from here
  int top;               // the length of the highest ancestor's that can be seen
  bool v1, noprefix;
} Cgroup;

typedef struct {
  Cgroup of[CONTROLLER_COUNT];
} Cgroups;

// `process` is a directory such as /proc/self.

// The bytes that can still be taken, counting cache that the kernel would drop; or infinity.
double cgroup_available_bytes(const char *process);

typedef struct {
  double cpus;                       // infinity without a quota
  double periods, throttled_periods; // so far, in the group that sets it
} Quota;

Quota cgroup_quota(const char *process);

// Narrows `own` to the process's cpuset, and `job` to that of its Slurm job rather than its step.
// Returns whether anyone has set a cpuset for that job.
bool cgroup_cpusets(const char *process, IdSet *own, IdSet *job);
