#include "engine/reasons/rules/rule.h"

#include "engine/launch/launchers.h"

#include <math.h>
#include <string.h>

static const double working_demand = 0.15, least_running = 0.01;

Finding *report(const Case *job, const Finding *finding, const ProcessView *process) {
  Finding *kept = findings_add(job->findings, finding);
  finding_add_pid(kept, process->pid);
  return kept;
}

bool was_found(const Case *job, RuleId rule, const ProcessView *process) {
  for (int i = 0; i < job->findings->count; i++)
    if (job->findings->list[i].rule == rule &&
        finding_has_pid(&job->findings->list[i], process->pid))
      return true;
  return false;
}

int threads_for_quota(double cpus) { return (int)fmin(fmin(ceil(cpus), cpus / 0.75), ID_LIMIT); }

bool is_pinned(const Snapshot *snapshot, const ThreadView *thread) {
  const ProcessView *process = process_of(snapshot, thread);
  return !idset_within(&(process->target ? process : snapshot->processes)->allocation,
                       &thread->allowed);
}

// A timer thread that a quota stops also waits for long, but it hardly runs.
bool is_bursty(const ThreadView *thread) {
  return !thread->busy && thread->demand >= working_demand / 2 &&
         thread->running >= least_running && thread->waiting >= thread->running &&
         thread->running + thread->waiting >= working_demand;
}

bool is_working(const ThreadView *thread) {
  return thread->busy || is_bursty(thread) ||
         (thread->demand >= working_demand && idset_count(&thread->allowed) == 1);
}

int working_threads(const Snapshot *snapshot, const ProcessView *process) {
  int count = 0;
  EACH_THREAD (thread, snapshot, process) count += is_working(thread);
  return count;
}

IdSet process_mask(const Snapshot *snapshot, const ProcessView *process) {
  IdSet cpus = {0};
  EACH_THREAD (thread, snapshot, process) idset_unite(&cpus, &thread->allowed);
  return cpus;
}

// A parent is the older one, which also keeps a damaged recording from forming a ring.
const ProcessView *parent_of(const Snapshot *snapshot, const ProcessView *process) {
  EACH_PROCESS (parent, snapshot)
    if (parent->target && parent->pid == process->parent &&
        (parent->started != process->started ? parent->started < process->started
                                             : parent->pid < process->pid))
      return parent;
  return NULL;
}

bool same_user(const ProcessView *a, const ProcessView *b) {
  return !a->user || !b->user || !strcmp(a->user, b->user);
}

bool is_fellow_rank(const ProcessView *rank, const ProcessView *neighbour) {
  bool same_job =
      !rank->job_name || !neighbour->job_name || !strcmp(rank->job_name, neighbour->job_name);
  return !strcmp(neighbour->name, rank->name) && same_user(rank, neighbour) && same_job &&
         launcher_local_ranks(rank->environment) > 1;
}

IdSet busy_cpus(const Case *job, const ProcessView *process) {
  IdSet cpus = {0};
  EACH_BUSY_THREAD (thread, job, process) idset_add(&cpus, thread->cpu);
  return cpus;
}

IdSet busy_masks(const Case *job, const ProcessView *process) {
  IdSet cpus = {0};
  EACH_BUSY_THREAD (thread, job, process) idset_unite(&cpus, &thread->allowed);
  return cpus;
}

bool is_held_to_domains(const Case *job, const ProcessView *process) {
  EACH_BUSY_THREAD (thread, job, process) {
    if (machine_groups_in(job->machine, &thread->allowed, LEVEL_DOMAIN) > 1) return false;
  }
  return true;
}

bool has_local_memory(const Case *job, const ProcessView *process) {
  EACH_BUSY_THREAD (thread, job, process) {
    int home = machine_home(job->machine, thread->cpu);
    if (home < 0 || isnan(job->machine->nodes[home].bytes)) return false;
  }
  return true;
}

bool nodes_serve(const Machine *machine, const IdSet *node_ids, const IdSet *cpus) {
  for (const Node *node = machine->nodes; node < machine->nodes + machine->node_count; node++)
    if (idset_has(node_ids, node->id) && idset_meets(&node->cpus, cpus)) return true;
  return false;
}

int idle_groups(const Case *job, const ProcessView *process, Level level) {
  const Machine *machine = job->machine;
  const Snapshot *snapshot = job->snapshot;
  IdSet in_use = {0}, idle = {0};
  for (int i = 0; i < snapshot->thread_count; i++) {
    const Cpu *cpu = machine_cpu(machine, snapshot->threads[i].cpu);
    if (cpu && snapshot->threads[i].busy) idset_add(&in_use, cpu->group[level]);
  }
  for (int i = 0; i < machine->cpu_count; i++)
    if (snapshot->cpus[i].other >= BUSY_DEMAND) idset_add(&in_use, machine->cpus[i].group[level]);
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (idset_has(&process->allocation, cpu->id) && !idset_has(&in_use, cpu->group[level]))
      idset_add(&idle, cpu->group[level]);
  return process->allocation_known ? idset_count(&idle) : 0;
}
