// Threads wait without proof of bad pinning: other work, or the hypervisor, takes their CPUs.
#include "engine/reasons/rules/rule.h"

#include <math.h>
#include <stdlib.h>

// The kernel may leave a CPU to other work, and stack the job's threads on the rest. So it is not
// enough to look where a waiting thread is now, unless its own job explains the wait.
static const CpuView *most_taken(const Case *job, const ThreadView *thread) {
  const CpuView *most = NULL;
  bool explained = isnan(thread->waiting) ||
                   was_found(job, RULE_OVERSUBSCRIBED, process_of(job->snapshot, thread));
  IdSet cpus = explained ? idset_of(thread->cpu) : thread->allowed;
  IDSET_EACH (id, &cpus) {
    const Cpu *cpu = machine_cpu(job->machine, id);
    const CpuView *load = cpu ? &job->snapshot->cpus[cpu - job->machine->cpus] : NULL;
    if (!load || !(load->other >= NOTABLE_LOAD)) continue;
    // Work that only fills the job's gaps does no harm, so the thread must have been kept waiting.
    double lost = thread->waiting + (id == thread->cpu ? load->stolen : 0);
    if (lost < NOTABLE_LOAD / 2) continue;
    if (!most || load->other > most->other) most = load;
  }
  return most;
}

static void blame(const Case *job, Finding *finding, const IdSet *masks) {
  const ProcessView *neighbour = name_neighbour(job, masks, finding);
  int threads = 0;
  EACH_BUSY_TARGET (process, job) threads += process->busy_count;
  if (!neighbour || !neighbour->busy_count || threads < 2) return;
  finding->measures = MEASURE_LEAVE_ROOM;
  finding->remedy = text(
      "Run fewer threads, so that each has a CPU to itself, or run on a compute node of your own");
}

// A job that is pinned under a neighbour need only step aside, if its cpuset has the room.
static void offer_idle_cpus(const Case *job, Finding *finding, const IdSet *masks, int wanted) {
  const ProcessView *process = job->snapshot->processes;
  int idle = 0;
  for (int i = 0; i < job->machine->cpu_count; i++) {
    int id = job->machine->cpus[i].id;
    idle += idset_has(&process->cpuset, id) && !idset_has(masks, id) &&
            job->snapshot->cpus[i].busy < NOTABLE_LOAD;
  }
  if (!process->allocation_known || idle < wanted) return;
  finding->cause = text("It is pinned to CPUs that other work uses, while others are idle.");
  finding->remedy = text("Move it to idle CPUs");
  finding->measures = idset_count(masks) == wanted ? MEASURE_MOVE_THREADS : MEASURE_MOVE_PROCESSES;
}

void rule_other_load(const Case *job) {
  Finding finding = {.rule = RULE_OTHER_LOAD,
                     .cause = text("The node is shared with other work. This does not mean that "
                                   "the job's pinning is wrong."),
                     .remedy = text("Run on a compute node of your own")};
  const CpuView *worst = NULL;
  IdSet troubled = {0}, masks = {0};
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) {
      const CpuView *load = most_taken(job, thread);
      if (!load || was_found(job, RULE_SHARED_CPU, process) ||
          was_found(job, RULE_CPU_QUOTA, process))
        continue;
      idset_add(&troubled, job->machine->cpus[load - job->snapshot->cpus].id);
      idset_unite(&masks, &thread->allowed);
      finding_add_pid(&finding, process->pid);
      if (!worst || load->other > worst->other) worst = load;
    }
  if (!worst) return;
  int more = idset_count(&troubled) - 1;
  finding.evidence =
      text("%s takes %s of CPU %d%s.",
           worst->stolen > worst->other / 2 ? "The hypervisor" : "Someone else's work",
           percent_text(worst->other).s, job->machine->cpus[worst - job->snapshot->cpus].id,
           more ? text(", and disturbs %d more CPU%s", more, plural(more)).s : "");
  if (worst->stolen <= worst->other / 2) {
    blame(job, &finding, &masks);
    offer_idle_cpus(job, &finding, &masks, more + 1);
  }
  findings_add(job->findings, &finding);
  free(finding.pids);
}
