// Memory policy. Every kind of touch is a policy that a thread holds while it fills its part.
#pragma once

#include "engine/plan/plan.h"
#include "engine/runtime/region.h"

typedef struct {
  bool changed;
  int mode;
  IdSet nodes;
} Policy;

// Makes the calling thread's first touches go where the plan says. Returns an error number, or 0.
int placement_enter(const Machine *machine, const Plan *plan, Policy *previous);
void placement_leave(const Policy *previous);
// Keeps the kernel's NUMA balancing off a region that has been filled, if the plan says so.
void placement_hold(const Plan *plan, const Region *region);
// For a buffer that is still untouched. `node` may be -1, or not ours to use.
void placement_prefer(const Machine *machine, const Region *region, int node);
