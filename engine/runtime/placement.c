#include "engine/runtime/placement.h"

#include <errno.h>
#include <numaif.h>
#include <sched.h>

static Policy wanted_policy(const Machine *machine, const Plan *plan) {
  Policy policy = {.changed = true, .mode = MPOL_BIND};
  switch (plan->touch) {
  case TOUCH_NODE: policy.nodes = idset_of(machine->nodes[plan->touch_node].id); break;
  case TOUCH_REMOTE:
    policy.nodes = idset_of(machine->nodes[machine_remote_node(machine, sched_getcpu())].id);
    break;
  case TOUCH_INTERLEAVE:
    policy.mode = MPOL_INTERLEAVE;
    for (int node = 0; node < machine->node_count; node++)
      if (machine_interleaves_on(machine, node)) idset_add(&policy.nodes, machine->nodes[node].id);
    break;
  default: // MPOL_LOCAL is the default policy, except that balancing leaves it alone
    policy =
        (Policy){.changed = plan->hold_pages && !machine->can.inherited_policy, .mode = MPOL_LOCAL};
  }
  return policy;
}

int placement_enter(const Machine *machine, const Plan *plan, Policy *previous) {
  Policy wanted = wanted_policy(machine, plan);
  *previous = (Policy){0};
  if (!wanted.changed) return 0;
  if (get_mempolicy(&previous->mode, previous->nodes.words, ID_LIMIT, NULL, 0) ||
      set_mempolicy(wanted.mode, wanted.nodes.words, ID_LIMIT))
    return errno;
  previous->changed = true;
  return 0;
}

void placement_leave(const Policy *previous) {
  if (previous->changed) set_mempolicy(previous->mode, previous->nodes.words, ID_LIMIT);
}

void placement_hold(const Plan *plan, const Region *region) {
  if (plan->hold_pages)
    mbind(region->pages, (unsigned long)region->mapped_bytes, MPOL_LOCAL, NULL, 0, 0);
}

void placement_prefer(const Machine *machine, const Region *region, int node) {
  if (node < 0 || !machine->nodes[node].usable || !machine->can.memory_policy) return;
  IdSet nodes = idset_of(machine->nodes[node].id);
  mbind(region->pages, (unsigned long)region->mapped_bytes, MPOL_PREFERRED, nodes.words, ID_LIMIT,
        0);
}
