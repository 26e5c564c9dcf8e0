// The kernel does not balance load over isolated CPUs, so threads stay where they began, however
// wide their mask.
#include "engine/explain/rules/rule.h"

#include <stdlib.h>

void rule_isolated_cpus(const Case *job) {
  const Machine *machine = job->machine;
  if (!idset_count(&machine->isolated)) return;
  int *threads_on = allocate(ID_LIMIT, sizeof *threads_on);
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) threads_on[MAX(thread->cpu, 0)]++;
  Finding finding = {RULE_ISOLATED_CPUS, true,
                     .cause = text("Those CPUs are isolated (isolcpus), and the kernel never moves "
                                   "a thread to one of its own accord."),
                     .remedy = text("Pin each thread to one CPU"),
                     .measures = MEASURE_MOVE_THREADS};
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) {
      if (thread->cpu < 0 || threads_on[thread->cpu] < 2 || !(thread->waiting >= NOTABLE_LOAD) ||
          was_found(job, RULE_SHARED_CPU, process))
        continue;
      IdSet idle = {0};
      IDSET_EACH (id, &thread->allowed) {
        const Cpu *cpu = machine_cpu(machine, id);
        if (cpu && idset_has(&machine->isolated, id) &&
            job->snapshot->cpus[cpu - machine->cpus].busy < NOTABLE_LOAD)
          idset_add(&idle, id);
      }
      if (!idset_count(&idle)) continue;
      finding.evidence = text("%d threads stay on CPU %d, though their mask has the idle CPU%s %s.",
                              threads_on[thread->cpu], thread->cpu, plural(idset_count(&idle)),
                              idset_text(&idle, 30).s);
      report(job, &finding, process);
    }
  free(threads_on);
}
