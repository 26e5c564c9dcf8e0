// A process's control groups, v1 or v2, and their limits. A limit can sit on any ancestor.
#pragma once

#include "engine/base/idset.h"

typedef enum {
  CONTROLLER_CPU,
  CONTROLLER_CPUSET,
  CONTROLLER_MEMORY,
  CONTROLLER_PRESSURE, // version 2 has these files, whatever controllers it has
  CONTROLLER_COUNT
} CgroupController;

// A group, as a directory under this process's mounts.
typedef struct {
  const char *directory; // interned; NULL if it cannot be seen from here
  int top;               // the length of the highest ancestor's that can be seen
  bool v1, noprefix;
} Cgroup;

typedef struct {
  Cgroup of[CONTROLLER_COUNT];
} Cgroups;

Cgroups cgroups_of(int pid);
// The same from made-up directories that stand for /proc/self and /proc/PID.
Cgroups cgroups_seen_from(const char *self, const char *process);
// Its directory is NULL above the top.
Cgroup cgroup_parent(Cgroup group);

// NOLINTBEGIN(bugprone-macro-parentheses): `group` is being declared
#define EACH_CGROUP_UP(group, from)                                                                \
  for (Cgroup group = from; (group).directory; (group) = cgroup_parent(group))
// NOLINTEND(bugprone-macro-parentheses)

// The bytes that can still be taken, counting cache that the kernel would drop; or infinity.
double cgroup_available_bytes(const Cgroups *groups);

typedef struct {
  const char *name; // "memory.high"; NULL if there is none
  double bytes, usage;
} MemoryLimit;

// The limit that the group, or an ancestor, has all but reached or has passed. Its `usage` leaves
// out the cache that has not been used of late.
MemoryLimit cgroup_reached_limit(const Cgroups *groups);
// For how long some task of a group, or else of the host, has waited for memory so far; or NaN.
double cgroup_stalled_seconds(Cgroup group);

// In CPUs, and infinity without one: the group's own, and the least of its and its ancestors'.
double cgroup_quota(Cgroup group);
double cgroup_least_quota(const Cgroups *groups);

typedef struct {
  double periods, throttled_periods; // so far
} Quota;

Quota cgroup_quota_use(Cgroup group);

// Narrows `own` to the process's cpuset, and `job` to that of its Slurm job rather than its step.
// Returns whether anyone has set a cpuset for that job.
bool cgroup_cpusets(const Cgroups *groups, IdSet *own, IdSet *job);
// Whether the kernel was told to balance no load within the process's cpuset.
bool cgroup_is_unbalanced(const Cgroups *groups);
