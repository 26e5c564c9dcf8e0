#include "engine/snapshot/process.h"

#include "engine/launch/launchers.h"

#include <math.h>
#include <string.h>

const char *const policy_names[POLICY_COUNT + 1] = {
    [POLICY_BIND] = "bind", [POLICY_PREFER] = "prefer", [POLICY_INTERLEAVE] = "interleave"};

ProcessView process_unknown(const Machine *machine) {
  ProcessView process = {.quota = NAN,
                         .throttled = NAN,
                         .memory_limit = NAN,
                         .memory_usage = NAN,
                         .memory_stall = NAN,
                         .anonymous_bytes = NAN,
                         .sharers = 1,
                         .node_bytes = allocate(machine->node_count, 2 * sizeof(double))};
  process.mapped_node_bytes = process.node_bytes + machine->node_count;
  for (int node = 0; node < machine->node_count; node++) process.node_bytes[node] = NAN;
  return process;
}

ProcessView process_copy(const Machine *machine, const ProcessView *process) {
  ProcessView copy = *process;
  copy.node_bytes = memcpy(allocate(machine->node_count, 2 * sizeof(double)), process->node_bytes,
                           (size_t)machine->node_count * 2 * sizeof(double));
  copy.mapped_node_bytes = copy.node_bytes + machine->node_count;
  return copy;
}

int process_rank(const ProcessView *process) { return launcher_rank(process->environment); }
