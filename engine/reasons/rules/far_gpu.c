// None of the GPUs that a process uses is attached to a NUMA node that holds one of its threads.
#include "engine/reasons/rules/rule.h"

#include "engine/launch/launchers.h"
#include "engine/snapshot/gpu_use.h"

void rule_far_gpu(const Case *job) {
  const Machine *machine = job->machine;
  EACH_BUSY_TARGET (process, job) {
    IdSet cpus = busy_cpus(job, process),
          nodes = process_gpu_nodes(machine, job->snapshot, process);
    int node = machine_node(machine, idset_next(&nodes, -1));
    if (node < 0 || !idset_count(&machine->nodes[node].cpus) || nodes_serve(machine, &nodes, &cpus))
      continue;
    if (was_found(job, RULE_SHARED_GPU, process)) continue; // it should not be on that card at all
    Finding finding = {
        RULE_FAR_GPU, false,
        .evidence =
            text("Its GPU is attached to NUMA node %d, but its threads run on CPU%s %s.",
                 machine->nodes[node].id, plural(idset_count(&cpus)), idset_text(&cpus, 30).s),
        .cause = text("Copies to and from the GPU cross from one NUMA node to another."),
        .remedy = launcher_of(process->environment)
                      ? text("Bind each rank to CPUs on the NUMA node of its GPU, or let it choose "
                             "the nearest GPU")
                      : text("Run on the CPUs nearest the GPU")};
    finding.cpus = machine->nodes[node].cpus;
    idset_intersect(&finding.cpus, &process->cpuset);
    const Launcher *scheduler = scheduler_of(process->environment);
    if (idset_count(&finding.cpus))
      finding.measures = MEASURE_CONFINE;
    else
      finding.remedy = text("Ask the scheduler for CPUs on the GPU's NUMA node%s%s",
                            scheduler && scheduler->near_gpu ? ", with " : "",
                            scheduler && scheduler->near_gpu ? scheduler->near_gpu : "");
    report(job, &finding, process);
  }
}
