// The proof of bad pinning: busy threads that cannot each have a CPU (or a core) of their own
// within their masks, although the allocation has one to spare. Waiting alone proves nothing, since
// a well-pinned job beside a noisy neighbour waits just as much.
#pragma once

#include "engine/reasons/rules/rule.h"

// More threads than CPUs, and all confined to those CPUs.
typedef struct {
  IdSet cpus, processes;
  int threads;
  double waiting; // their mean
} Crowd;

// `level` is LEVEL_CPU or LEVEL_CORE. With `neighbours`, the same user's other pinned work takes
// part. Each crowd has a target in it. The caller frees them.
Crowd *find_crowds(const Case *job, Level level, bool neighbours, int *count);
// The first target in a crowd.
const ProcessView *crowd_leader(const Case *job, const Crowd *crowd);
