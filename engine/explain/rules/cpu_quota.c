// The cgroup stops the job for part of every period. This looks like waiting for a CPU, so it is
// asked first.
#include "engine/explain/rules/rule.h"

#include <math.h>

static const double notable_throttling = 0.1;

void rule_cpu_quota(const Case *job) {
  const Snapshot *snapshot = job->snapshot;
  EACH_PROCESS (process, snapshot) {
    if (!process->target || !(process->throttled > notable_throttling)) continue;
    int threads = 0, own = 0, processes = 0;
    EACH_PROCESS (fellow, snapshot) {
      int before = threads;
      // Some kernels do not count the time that a thread is stopped as waiting.
      EACH_THREAD (thread, snapshot, fellow)
        threads += fellow->quota == process->quota &&
                   (thread->busy || (thread->runnable && thread->demand > 0.02));
      processes += threads > before;
      if (fellow == process) own = threads - before;
    }
    if (!own || threads <= process->quota) continue;
    Finding finding = {
        RULE_CPU_QUOTA, true,
        .evidence =
            text("The cgroup's quota of %.3g CPU%s ran out in %s of its periods, and stopped %s.",
                 process->quota, process->quota == 1 ? "" : "s", percent_text(process->throttled).s,
                 threads > 1 ? text("all %d threads", threads).s : "the thread"),
        .cause = text("A CPU quota does not hide CPUs, so runtimes start a thread for every one "
                      "that they see."),
        .remedy = text("Raise the quota: it does not pay for one thread in each process")};
    int affordable = (int)(process->quota / processes);
    if (affordable) finding.remedy = text("Run as many threads as the quota pays for");
    if (affordable) finding.measures = MEASURE_FIT_THREADS;
    report(job, &finding, process);
  }
}
