// The kernel does not balance load over isolated CPUs, so threads stay where they began, however
// wide their mask.
#include "engine/reasons/rules/rule.h"

#include <stdlib.h>

// Those of its mask to which the kernel will not move a thread, though they are idle.
static IdSet idle_out_of_reach(const Case *job, const ProcessView *process,
                               const ThreadView *thread, const int *threads_on) {
  const Machine *machine = job->machine;
  bool stuck = process->unbalanced || idset_has(&machine->isolated, thread->cpu);
  IdSet idle = {0};
  IDSET_EACH (id, &thread->allowed) {
    const Cpu *cpu = machine_cpu(machine, id);
    if (cpu && (stuck || idset_has(&machine->isolated, id)) && !threads_on[id] &&
        job->snapshot->cpus[cpu - machine->cpus].busy < NOTABLE_LOAD)
      idset_add(&idle, id);
  }
  return idle;
}

static void judge(const Case *job, const ProcessView *process, const int *threads_on) {
  EACH_BUSY_THREAD (thread, job, process) {
    if (thread->cpu < 0 || threads_on[thread->cpu] < 2 || !(thread->waiting >= NOTABLE_LOAD))
      continue;
    IdSet idle = idle_out_of_reach(job, process, thread, threads_on);
    if (!idset_count(&idle)) continue;
    Finding finding = {
        RULE_ISOLATED_CPUS,
        true,
        .evidence =
            text("%d threads stay on CPU %d, although their affinity mask has the idle CPU%s %s.",
                 threads_on[thread->cpu], thread->cpu, plural(idset_count(&idle)),
                 idset_text(&idle, 30).s),
        .cause =
            text("%s, so Linux never moves a thread to an idle one.",
                 process->unbalanced ? "The cpuset isolates its CPUs (an isolated partition, or "
                                       "sched_load_balance=0)"
                                     : "CPUs of the affinity mask are isolated (isolcpus)"),
        .remedy = text("Pin each thread to one CPU"),
        .measures = MEASURE_MOVE_THREADS};
    report(job, &finding, process);
    return;
  }
}

void rule_isolated_cpus(const Case *job) {
  bool isolated = idset_count(&job->machine->isolated);
  EACH_BUSY_TARGET (process, job) isolated |= process->unbalanced;
  if (!isolated) return;
  int *threads_on = allocate(ID_LIMIT, sizeof *threads_on);
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) threads_on[MAX(thread->cpu, 0)]++;
  EACH_BUSY_TARGET (process, job)
    if (!was_found(job, RULE_SHARED_CPU, process)) judge(job, process, threads_on);
  free(threads_on);
}
