// Unpinned threads were seen to cross NUMA nodes, which leaves their pages behind.
#include "engine/reasons/rules/rule.h"

void rule_drifting(const Case *job) {
  EACH_BUSY_TARGET (process, job) {
    int drifters = 0;
    EACH_BUSY_THREAD (thread, job, process)
      drifters += thread->crossed_nodes &&
                  machine_groups_in(job->machine, &thread->allowed, LEVEL_DOMAIN) > 1;
    if (!drifters) continue;
    Finding finding = {
        RULE_DRIFTING,
        false,
        .evidence = text("%d of its %d busy thread%s moved from one NUMA node to another.",
                         drifters, process->busy_count, plural(process->busy_count)),
        .cause = text("The threads are not pinned, so Linux may move them away from their pages."),
        .remedy = text("Pin the threads"),
        .measures = MEASURE_SPREAD};
    report(job, &finding, process);
  }
}
