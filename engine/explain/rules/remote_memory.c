// The pages are spread over the NUMA domains quite otherwise than the busy threads are.
#include "engine/explain/rules/rule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double least_bytes = 64.0 * MIB, least_misplaced = 0.3;

typedef struct {
  double bytes, capacity;
  int threads, node_id;
} Domain;

// Memory without CPUs belongs to no domain, and is left out.
static Domain *tally_domains(const Case *job, const ProcessView *process) {
  const Machine *machine = job->machine;
  Domain *domains = allocate(machine->group_count[LEVEL_DOMAIN], sizeof *domains);
  for (int node = machine->node_count; node--;) {
    const Cpu *cpu = machine_cpu(machine, idset_next(&machine->nodes[node].cpus, -1));
    if (!cpu) continue;
    Domain *domain = &domains[cpu->group[LEVEL_DOMAIN]];
    domain->bytes += process->node_bytes[node];
    domain->capacity += fmax(machine->nodes[node].bytes, 0);
    domain->node_id = machine->nodes[node].id;
  }
  EACH_BUSY_THREAD (thread, job, process)
    domains[machine_cpu(machine, thread->cpu)->group[LEVEL_DOMAIN]].threads++;
  return domains;
}

static void judge(const Case *job, const ProcessView *process, const Domain *domains, int count) {
  double bytes = 0, capacity = 0, misplaced = 0, worst_excess = 0;
  for (int i = 0; i < count; i++) {
    bytes += domains[i].bytes;
    capacity += domains[i].threads ? domains[i].capacity : 0;
  }
  const Domain *worst = domains;
  for (const Domain *domain = domains; domain < domains + count; domain++) {
    double excess = domain->bytes / bytes - (double)domain->threads / process->busy_count;
    misplaced += fmax(excess, 0);
    if (excess > worst_excess) worst = domain;
    worst_excess = fmax(excess, worst_excess);
  }
  // A node is never all one job's: the kernel and the page cache have their part.
  if (!(bytes >= least_bytes) || misplaced < least_misplaced || bytes > memory_budget(capacity))
    return;
  Finding finding = {
      RULE_REMOTE_MEMORY, is_held_to_domains(job, process),
      .evidence = text("Node %d holds %s of its %s, but %d of its %d busy thread%s.",
                       worst->node_id, percent_text(worst->bytes / bytes).s, bytes_text(bytes).s,
                       worst->threads, process->busy_count, plural(process->busy_count)),
      .cause = text("Pages lie where they were first written: one thread filled the data, or the "
                    "threads moved later."),
      .remedy =
          text("Fill the data in parallel, as it is later used. Meanwhile, spread it evenly")};
  finding.measures = MEASURE_INTERLEAVE;
  for (int i = 0; i < count; i++) {
    if (domains[i].threads < process->busy_count) continue;
    finding.remedy =
        text("Keep the threads on one node from the start, so that the pages come to lie there");
    finding.measures = MEASURE_CONFINE;
    finding.cpus = job->machine->nodes[machine_node(job->machine, domains[i].node_id)].cpus;
    idset_intersect(&finding.cpus, &process->cpuset);
  }
  report(job, &finding, process);
}

void rule_remote_memory(const Case *job) {
  EACH_BUSY_TARGET (process, job) {
    if (!process->steady || process->directed || !has_local_memory(job, process)) continue;
    Domain *domains = tally_domains(job, process);
    judge(job, process, domains, job->machine->group_count[LEVEL_DOMAIN]);
    free(domains);
  }
}
