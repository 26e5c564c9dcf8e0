// More busy threads than the allocation has CPUs.
#include "engine/explain/rules/rule.h"

#include <string.h>

static const double fault_ratio = 1.25;

// A doctor that runs beside one rank sees the others only as neighbours with the same name.
static bool is_fellow(const ProcessView *process, const ProcessView *other) {
  return other->target ? idset_equal(&other->allocation, &process->allocation)
                       : process_rank(process) >= 0 && !strcmp(other->name, process->name);
}

// Only a variable says how many CPUs the job has, and that is no proof.
static void note_beyond_grant(const Case *job, const ProcessView *process, int threads) {
  Finding finding = {
      RULE_OVERSUBSCRIBED, false,
      .evidence = text("%d threads are busy, but Slurm granted %d CPU%s.", threads,
                       process->allocation_size, plural(process->allocation_size)),
      .cause = text("No cpuset holds the job to its grant, so it may be taking other jobs' CPUs."),
      .remedy = text("Ask for more CPUs, or run fewer threads")};
  report(job, &finding, process);
}

// The busy processes that share one's allocation.
typedef struct {
  const ProcessView *of;
  int threads, processes;
  IdSet masks;
} Fellows;

// A job's processes mostly have the same fellows, and there may be thousands: count those once.
static void count_fellows(const Case *job, const ProcessView *process, Fellows *fellows) {
  const ProcessView *counted = fellows->of;
  if (counted && is_fellow(counted, process) && !strcmp(counted->name, process->name) &&
      (process_rank(counted) < 0) == (process_rank(process) < 0))
    return;
  *fellows = (Fellows){.of = process};
  EACH_PROCESS (fellow, job->snapshot) {
    if (!fellow->busy_count || !is_fellow(process, fellow)) continue;
    fellows->threads += fellow->busy_count;
    fellows->processes++;
    EACH_BUSY_THREAD (thread, job, fellow) idset_unite(&fellows->masks, &thread->allowed);
  }
}

void rule_oversubscribed(const Case *job) {
  Fellows fellows = {0};
  EACH_BUSY_TARGET (process, job) {
    count_fellows(job, process, &fellows);
    int threads = fellows.threads, processes = fellows.processes,
        cpus = idset_count(&process->allocation);
    // Without a cpuset, it may be the masks that hold a job to its grant.
    cpus = MIN(cpus, MAX(idset_count(&fellows.masks), process->allocation_size));
    if (threads > process->allocation_size && threads <= cpus)
      note_beyond_grant(job, process, threads);
    if (threads <= cpus || !cpus) continue;
    Finding finding = {
        RULE_OVERSUBSCRIBED, threads >= fault_ratio * cpus,
        .evidence = text("%d threads%s share %s%d CPU%s, so they take turns.", threads,
                         processes > 1 ? text(" of %d processes", processes).s : "",
                         idset_count(&fellows.masks) < cpus ? "at most " : "", cpus, plural(cpus)),
        .cause = text("%s, and no pinning can make room for them.",
                      processes > 1 && threads > processes
                          ? "Each process starts threads as if it had the allocation to itself"
                          : "More were started than the allocation has CPUs"),
        .remedy = text("Run at most %d busy process%s here", cpus, cpus > 1 ? "es" : "")};
    if (processes <= cpus) {
      finding.remedy = text("Run the number of threads that fits");
      finding.measures = MEASURE_FIT_THREADS;
    }
    report(job, &finding, process);
  }
}
