// Each thread follows a chain of pointers through its own part of the data, in a random order. A
// load must end before the next can begin, so the time for each is the latency.
#pragma once

#include "engine/workloads/common/executor.h"

// Of each thread in a step. A prime, so that no shorter chain is back where it began.
enum { CHAIN_LOADS = 65521 };

typedef struct Link {
  alignas(CACHE_LINE) const struct Link *next;
} Link;

// Those links of a chain that are among `lines`.
void chain_lay(Link *links, Range chain, Range lines);
// Where it is after CHAIN_LOADS.
const Link *chain_follow(const Link *link);

extern const Executor latency_executor;
