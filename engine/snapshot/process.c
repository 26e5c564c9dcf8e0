#include "engine/snapshot/process.h"

#include "engine/launch/launchers.h"

#include <math.h>
#include <string.h>

ProcessView process_unknown(const Machine *machine) {
  ProcessView process = {.quota = NAN,
                         .throttled = NAN,
                         .memory_limit = NAN,
                         .memory_stall = NAN,
                         .anonymous_bytes = NAN,
                         .mapped_bytes = NAN,
                         .node_bytes = allocate(machine->node_count, sizeof(double))};
  for (int node = 0; node < machine->node_count; node++) process.node_bytes[node] = NAN;
  return process;
}

ProcessView process_copy(const Machine *machine, const ProcessView *process) {
  ProcessView copy = *process;
  copy.node_bytes = memcpy(allocate(machine->node_count, sizeof(double)), process->node_bytes,
                           (size_t)machine->node_count * sizeof(double));
  return copy;
}

int process_rank(const ProcessView *process) { return launcher_rank(process->environment); }
