// The whole team is held in one NUMA node, while others of the allocation idle.
#include "engine/reasons/rules/rule.h"

#include "engine/snapshot/gpu_use.h"

void rule_packed_domain(const Case *job) {
  IdSet masks = {0};
  int threads = 0;
  EACH_BUSY_TARGET (process, job) {
    IdSet own = busy_masks(job, process);
    idset_unite(&masks, &own);
    threads += process->busy_count;
  }
  if (threads < 2 || machine_groups_in(job->machine, &masks, LEVEL_DOMAIN) != 1 ||
      findings_get(job->findings, RULE_SHARED_CPU))
    return;
  EACH_BUSY_TARGET (process, job) {
    int idle = idle_groups(job, process, LEVEL_DOMAIN);
    IdSet gpu_nodes = process_gpu_nodes(job->machine, job->snapshot, process);
    // Beside its GPU or its memory is where a team should be.
    if (!idle || nodes_serve(job->machine, &gpu_nodes, &masks) ||
        idset_count(&process->memory_nodes) == 1)
      continue;
    Finding finding = {
        RULE_PACKED_DOMAIN,
        false,
        .evidence = text("All %d busy threads run on one NUMA node, while %d other%s idle.",
                         threads, idle, idle == 1 ? " is" : "s are"),
        .cause = text("Their affinity masks keep them there. That suits threads that share data, "
                      "but gives them the memory bandwidth of only one NUMA node."),
        .remedy =
            text("If memory bandwidth limits the code, spread the threads over the NUMA nodes"),
        .measures = MEASURE_SPREAD};
    report(job, &finding, process);
  }
}
