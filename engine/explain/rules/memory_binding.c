// Memory is bound to nodes where no busy thread runs.
#include "engine/explain/rules/rule.h"

static bool names_special_memory(const Machine *machine, const IdSet *node_ids) {
  IDSET_EACH (id, node_ids) {
    int node = machine_node(machine, id);
    if (node < 0 || node_is_special(&machine->nodes[node])) return true;
  }
  return false;
}

void rule_memory_binding(const Case *job) {
  EACH_BUSY_TARGET (process, job) {
    const IdSet *nodes = &process->bound_nodes;
    IdSet cpus = busy_cpus(job, process);
    if (!idset_count(nodes) || nodes_serve(job->machine, nodes, &cpus) ||
        names_special_memory(job->machine, nodes) || !has_local_memory(job, process))
      continue;
    IdSet masks = busy_masks(job, process); // a thread that may go there is only elsewhere for now
    Finding finding = {
        RULE_MEMORY_BINDING, !nodes_serve(job->machine, nodes, &masks),
        .evidence =
            text("Its memory is bound to node%s %s, but its threads run elsewhere, on CPU%s %s.",
                 plural(idset_count(nodes)), idset_text(nodes, 30).s, plural(idset_count(&cpus)),
                 idset_text(&cpus, 30).s),
        .cause = text(
            "The memory binding (numactl --membind, --mem-bind) does not match the CPU binding."),
        .remedy = text("Let the memory follow the threads")};
    finding.measures = MEASURE_LOCAL_MEMORY;
    report(job, &finding, process);
  }
}
