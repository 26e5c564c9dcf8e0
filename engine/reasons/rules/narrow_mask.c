// A thread pool has sized itself to a mask that its user may never have chosen, while cores idle.
#include "engine/reasons/rules/rule.h"

#include "engine/launch/launchers.h"
#include "engine/reasons/pinners.h"
#include "engine/reasons/pools.h"

void rule_narrow_mask(const Case *job) {
  if (findings_faults(job->findings)) return;
  int idle = -1;
  EACH_BUSY_TARGET (process, job) {
    const Launcher *launcher = launcher_to_repeat(process->environment);
    Pinning pinning = pinning_of(job->snapshot, process);
    bool inherited = pinning.by == PINNED_BY_DRIVER;
    if (!inherited && (!launcher || pinning.by == PINNED_BY_PROGRAM)) continue;
    IdSet mask = process_mask(job->snapshot, process);
    Pools pools = pools_of(job->machine, job->snapshot, process);
    const Runtime *runtime = pools_held_by_mask(&pools);
    if (!runtime || idset_within(&process->allocation, &mask)) continue;
    if (idle < 0) idle = idle_groups(job, process, LEVEL_CORE);
    if (idle < MAX(launcher_local_ranks(process->environment), 1)) continue;
    int cpus = idset_count(&mask);
    Finding finding = {
        .rule = RULE_NARROW_MASK,
        .evidence = text("%s is loaded, but the affinity mask of the process has only %d CPU%s, "
                         "while %d core%s idle.",
                         runtime->name, cpus, plural(cpus), idle, idle == 1 ? " is" : "s are"),
        .cause =
            inherited
                ? text("%s made OpenMP pin the program that started this process, and a thread "
                       "pool starts one thread for each CPU of the affinity mask that it inherits.",
                       pinning.variable.s)
                : text("%s (%s) bound this process, and a thread pool starts one thread for each "
                       "CPU of the affinity mask.",
                       launcher->command, launcher->name),
        .remedy = text("If it is meant to run more threads, give it more CPUs"),
        .measures = inherited ? MEASURE_UNPIN : MEASURE_WIDEN | MEASURE_USE_ALL};
    report(job, &finding, process);
  }
}
