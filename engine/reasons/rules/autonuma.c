// The kernel's NUMA balancing is migrating the pages of a job that is pinned.
#include "engine/reasons/rules/rule.h"

void rule_autonuma(const Case *job) {
  EACH_BUSY_TARGET (process, job) {
    bool moved = false;
    EACH_THREAD (thread, job->snapshot, process) moved |= thread->pages_moved;
    // Where the pages are known to be remote, the balancer is helping.
    if (!moved || !is_held_to_domains(job, process) || was_found(job, RULE_REMOTE_MEMORY, process))
      continue;
    Finding finding = {
        RULE_AUTONUMA,
        false,
        .evidence = text(
            "Linux has migrated its pages between NUMA nodes, although its threads are pinned."),
        .cause = text("Automatic NUMA balancing is on. It causes page faults, and can move shared "
                      "pages back and forth."),
        .remedy = text("If the first touch is right, switch NUMA balancing off for the job"),
        .measures = MEASURE_LOCAL_MEMORY};
    report(job, &finding, process);
  }
}
