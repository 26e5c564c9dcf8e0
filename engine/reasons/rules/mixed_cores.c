// One team runs on fast and on slow cores.
#include "engine/reasons/rules/rule.h"

void rule_mixed_cores(const Case *job) {
  const Machine *machine = job->machine;
  int slowest = INT32_MAX, fastest = INT32_MIN;
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    slowest = MIN(slowest, cpu->speed);
    fastest = MAX(fastest, cpu->speed);
  }
  // There may be more than two kinds of core, so they are taken in two halves.
  IdSet fast = {0};
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (2.0 * cpu->speed >= (double)slowest + fastest) idset_add(&fast, cpu->id);
  EACH_BUSY_TARGET (process, job) {
    int on_fast = 0, on_slow = 0;
    EACH_BUSY_THREAD (thread, job, process) {
      on_fast += idset_has(&fast, thread->cpu);
      on_slow += machine_cpu(machine, thread->cpu) && !idset_has(&fast, thread->cpu);
    }
    if (!on_fast || !on_slow) continue;
    Finding finding = {
        RULE_MIXED_CORES, false,
        .evidence = text("Of its busy threads, %d run on fast cores and %d on slow ones.", on_fast,
                         on_slow),
        .cause = text("With equal shares of the work, the fast cores wait for the slow ones."),
        .remedy = text("Use a dynamic schedule, or only the fast cores")};
    finding.measures = MEASURE_CONFINE | MEASURE_FIT_THREADS;
    finding.cpus = fast;
    idset_intersect(&finding.cpus, &process->cpuset);
    report(job, &finding, process);
  }
}
