// Threads wait without proof of bad pinning: other work, or the hypervisor, takes their CPUs.
#include "engine/explain/rules/rule.h"

#include <stdlib.h>

// A CPU on which two of the job's busy threads are held, or -1.
static int stacked_cpu(const Case *job) {
  IdSet held = {0};
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) {
      if (idset_count(&thread->allowed) != 1) continue;
      if (idset_meets(&held, &thread->allowed)) return idset_next(&thread->allowed, -1);
      idset_unite(&held, &thread->allowed);
    }
  return -1;
}

// A stack is no fault while there is no CPU to spare, but it is not health either.
static void note_no_room(const Case *job, Finding *finding, int stacked) {
  EACH_BUSY_TARGET (process, job) {
    IdSet cpus = busy_cpus(job, process);
    if (!idset_has(&cpus, stacked) || was_found(job, RULE_SHARED_CPU, process) ||
        was_found(job, RULE_OVERSUBSCRIBED, process) || was_found(job, RULE_CPU_QUOTA, process))
      continue;
    finding->evidence =
        text("Threads take turns on CPU %d, and other pinned work leaves no CPU free.", stacked);
    report(job, finding, process);
  }
}

// Threads that are not pinned trade places with the neighbour, so it is sought on all their CPUs.
static void blame(const Case *job, Finding *finding, const IdSet *masks) {
  const ProcessView *neighbour = name_neighbour(job, masks, finding);
  int threads = 0;
  EACH_BUSY_TARGET (process, job) threads += process->busy_count;
  if (!neighbour || !neighbour->busy_count || threads < 2) return;
  finding->measures = MEASURE_LEAVE_ROOM;
  finding->remedy = text(
      "Run fewer threads, so that each has a CPU to itself, or run on a compute node of your own");
}

void rule_other_load(const Case *job) {
  int stacked = stacked_cpu(job);
  Finding finding = {RULE_OTHER_LOAD, false,
                     .cause = text("The node is shared. %s",
                                   stacked >= 0 ? "The job's own threads are also pinned on top of "
                                                  "each other, which on a free node may be a fault."
                                                : "That says nothing against the job's pinning."),
                     .remedy = text("Run on a compute node of your own")};
  const CpuView *worst = NULL;
  IdSet troubled = {0}, masks = {0};
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) {
      const Cpu *cpu = machine_cpu(job->machine, thread->cpu);
      const CpuView *load = cpu ? &job->snapshot->cpus[cpu - job->machine->cpus] : NULL;
      // Work that only fills the job's gaps does no harm, so the thread must have been kept
      // waiting.
      if (!load || !(load->other >= NOTABLE_LOAD) ||
          thread->waiting + load->stolen < NOTABLE_LOAD / 2)
        continue;
      if (was_found(job, RULE_SHARED_CPU, process) || was_found(job, RULE_CPU_QUOTA, process))
        continue;
      idset_add(&troubled, thread->cpu);
      idset_unite(&masks, &thread->allowed);
      finding_add_pid(&finding, process->pid);
      if (!worst || load->other > worst->other) worst = load;
    }
  if (!worst && stacked >= 0) note_no_room(job, &finding, stacked);
  if (!worst) return;
  int more = idset_count(&troubled) - 1;
  finding.evidence =
      text("%s takes %s of CPU %d%s.",
           worst->stolen > worst->other / 2 ? "The hypervisor" : "Someone else's work",
           percent_text(worst->other).s, job->machine->cpus[worst - job->snapshot->cpus].id,
           more ? text(", and disturbs %d more CPU%s", more, plural(more)).s : "");
  if (worst->stolen <= worst->other / 2) blame(job, &finding, &masks);
  findings_add(job->findings, &finding);
  free(finding.pids);
}
