// The pages are spread over the NUMA domains quite otherwise than the busy threads are.
#include "engine/reasons/rules/room.h"

#include <math.h>
#include <stdlib.h>

static const double least_misplaced = 0.3;

typedef struct {
  const Node *node; // its first
  double bytes, capacity;
  int threads;
} Domain;

// How some of a process's pages lie against its busy threads.
typedef struct {
  double bytes;
  double misplaced;   // the share that would have to move
  double unavoidable; // the same, wherever the threads went within their masks
  double deserted;    // the share on domains where the whole job has no busy thread
  Domain worst;       // which has the most in excess
  const Node *home;   // of all the threads, if they have one
} Balance;

// Memory without CPUs belongs to no domain, and is left out.
static Domain *tally_domains(const Case *job, const ProcessView *process, const double *bytes) {
  const Machine *machine = job->machine;
  Domain *domains = allocate(machine->group_count[LEVEL_DOMAIN], sizeof *domains);
  for (int node = machine->node_count; node--;) {
    const Cpu *cpu = machine_cpu(machine, idset_next(&machine->nodes[node].cpus, -1));
    if (!cpu) continue;
    Domain *domain = &domains[cpu->group[LEVEL_DOMAIN]];
    domain->bytes += bytes[node];
    domain->capacity += fmax(machine->nodes[node].bytes, 0);
    domain->node = &machine->nodes[node];
  }
  EACH_BUSY_THREAD (thread, job, process)
    domains[machine_cpu(machine, thread->cpu)->group[LEVEL_DOMAIN]].threads++;
  return domains;
}

// Nothing is misplaced if the pages are few, or are more than the threads' nodes can hold.
static Balance weigh(const Case *job, const ProcessView *process, const double *bytes,
                     const IdSet *job_cpus) {
  int count = job->machine->group_count[LEVEL_DOMAIN];
  Domain *domains = tally_domains(job, process, bytes);
  Balance balance = {0};
  double capacity = 0, worst_excess = 0;
  for (int i = 0; i < count; i++) {
    balance.bytes += domains[i].bytes;
    capacity += domains[i].threads ? domains[i].capacity : 0;
  }
  // A node is never all one job's: the kernel and the page cache have their part.
  bool judged = balance.bytes >= NOTABLE_BYTES && balance.bytes <= memory_budget(capacity);
  for (const Domain *domain = domains; judged && domain < domains + count; domain++) {
    double share = domain->bytes / balance.bytes,
           excess = share - (double)domain->threads / process->busy_count;
    if (domain->threads == process->busy_count) balance.home = domain->node;
    if (!(excess > 0)) continue;
    balance.misplaced += excess;
    balance.unavoidable += fmax(share - share_with_room(job, process, &domain->node->cpus), 0);
    if (!idset_meets(&domain->node->cpus, job_cpus)) balance.deserted += share;
    if (excess > worst_excess) balance.worst = *domain;
    worst_excess = fmax(excess, worst_excess);
  }
  free(domains);
  return balance;
}

static Text evidence_of(const ProcessView *process, const Balance *balance, const char *kind) {
  return text("NUMA node %d holds %s of the process's %s%s, but runs %d of its %d busy thread%s.",
              balance->worst.node->id, percent_text(balance->worst.bytes / balance->bytes).s,
              bytes_text(balance->bytes).s, kind, balance->worst.threads, process->busy_count,
              plural(process->busy_count));
}

// Threads that are not pinned may yet go to their pages, unless they are too many. Such a team is
// also spared while NUMA balancing is at work, or if its caches can hold much of the data.
static bool is_proven(const Case *job, const ProcessView *process, const Balance *balance) {
  if (is_held_to_domains(job, process)) return true;
  EACH_THREAD (thread, job->snapshot, process)
    if (thread->pages_moved) return false;
  IdSet masks = busy_masks(job, process);
  return balance->unavoidable >= least_misplaced &&
         balance->bytes >= 2 * machine_cache_bytes(job->machine, &masks, LEVEL_LLC);
}

static void judge_own_pages(const Case *job, const ProcessView *process, const Balance *balance) {
  if (!balance->worst.node || !process->steady || process->directed ||
      balance->misplaced < least_misplaced)
    return;
  Finding finding = {RULE_REMOTE_MEMORY, is_proven(job, process, balance),
                     .evidence = evidence_of(process, balance, ""),
                     .cause =
                         text("Pages stay on the NUMA node where they were first written (first "
                              "touch): one thread filled the data, or the threads moved later.")};
  if (process->policy == POLICY_PREFER && idset_count(&process->bound_nodes) &&
      !idset_has(&process->bound_nodes, balance->worst.node->id)) {
    finding.cause =
        text("The NUMA node that its memory policy prefers was full when the pages were "
             "first written, or the policy was set after that.");
    finding.remedy = text("Free memory on that NUMA node before the job starts");
  } else if (balance->home) {
    finding.remedy = text(
        "Keep the threads on one NUMA node from the start, so that their pages are placed there");
    finding.measures = MEASURE_CONFINE;
    finding.cpus = balance->home->cpus;
    idset_intersect(&finding.cpus, &process->cpuset);
  } else {
    finding.remedy = text("%s the data in parallel, each thread the part that it uses later. Until "
                          "then, interleave the pages",
                          is_held_to_domains(job, process) ? "Fill" : "Pin the threads, and fill");
    finding.measures = MEASURE_INTERLEAVE;
  }
  report(job, &finding, process);
}

// Only a note, since nothing tells whether the job reads what it has mapped. Pages that several
// processes share are well placed if they are near any of them.
static void judge_mapped_pages(const Case *job, const ProcessView *process, const Balance *balance,
                               double own_bytes) {
  double far = process->sharers >= 1.5 ? balance->deserted : balance->misplaced;
  if (!(balance->worst.node && far > 0 &&
        far * balance->bytes >= least_misplaced * (balance->bytes + own_bytes)) ||
      (process->directed && process->policy == POLICY_INTERLEAVE))
    return;
  Finding finding = {
      RULE_REMOTE_MEMORY, false,
      .evidence = evidence_of(process, balance, " of mapped files and shared memory"),
      .cause = text("A file's cached pages stay where they were first read or written, even by "
                    "another program. Starting the job again does not move them."),
      .remedy = text("If the job reads them often, drop the file from the page cache (or copy it) "
                     "so that the job's own threads read it in")};
  report(job, &finding, process);
}

void rule_remote_memory(const Case *job) {
  if (job->machine->node_count == 1) return;
  IdSet job_cpus = {0};
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) idset_add(&job_cpus, thread->cpu);
  EACH_BUSY_TARGET (process, job) {
    if (!has_local_memory(job, process) || was_found(job, RULE_MEMORY_BINDING, process)) continue;
    Balance own = weigh(job, process, process->node_bytes, &job_cpus),
            mapped = weigh(job, process, process->mapped_node_bytes, &job_cpus);
    judge_own_pages(job, process, &own);
    judge_mapped_pages(job, process, &mapped, own.bytes);
  }
}
