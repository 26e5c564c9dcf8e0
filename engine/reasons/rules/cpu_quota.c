// A cgroup stops the job for part of every period. This looks like waiting for a CPU, so it is
// asked first.
#include "engine/reasons/rules/rule.h"

#include <math.h>

// What the job does under one quota.
typedef struct {
  const ProcessView *of;
  int threads, processes; // that want a CPU
  int awake;              // threads that have run at all
  double cpus;            // that they use
  bool sampled;           // some are short-lived, so more have gone unseen
} Spenders;

// Some kernels do not count the time that a thread is stopped as waiting.
static bool wants_cpu(const ThreadView *thread) {
  return thread->busy || (thread->runnable && thread->demand > 0.02);
}

// It runs for less of the time than it wants to, which one that mostly sleeps does not.
static bool is_hindered(const ThreadView *thread) {
  return thread->running < 0.85 && (thread->busy || thread->running > 0.15);
}

static bool share_quota(const ProcessView *a, const ProcessView *b) {
  return a->quota == b->quota && a->quota_group == b->quota_group;
}

static Spenders count_spenders(const Snapshot *snapshot, const ProcessView *process) {
  Spenders spenders = {.of = process};
  EACH_PROCESS (fellow, snapshot) {
    if (!fellow->target || !share_quota(fellow, process)) continue;
    int before = spenders.threads;
    EACH_THREAD (thread, snapshot, fellow) {
      spenders.threads += wants_cpu(thread);
      spenders.awake += wants_cpu(thread) || thread->running > 0.01;
      spenders.cpus += thread->running;
      spenders.sampled |= thread->short_lived;
    }
    spenders.processes += spenders.threads > before;
  }
  return spenders;
}

// The group has used its whole quota in each period in which it ran out. Threads that are too few
// to do that, even in bursts, have been helped.
static bool others_spend_it(const ProcessView *process, const Spenders *spenders) {
  double spent = process->quota * (spenders->awake > process->quota ? process->throttled : 1);
  return !spenders->sampled && spenders->cpus < 0.75 * spent;
}

static void advise(const ProcessView *process, const Spenders *spenders, Finding *finding) {
  if (others_spend_it(process, spenders)) {
    text_add(&finding->evidence, " The job itself used only %s of it.",
             percent_text(spenders->cpus / process->quota).s);
    finding->cause = text("The quota belongs to a cgroup that holds other processes too, such as a "
                          "user's slice or a pod, and they use it up.");
    finding->remedy = text("Raise that cgroup's quota, or run less work in it");
    return;
  }
  if (process->quota < spenders->processes) {
    finding->cause = text("The quota is less than one CPU for each busy process.");
    finding->remedy = text("Raise the quota");
    return;
  }
  finding->cause = text("A CPU quota does not hide CPUs, so runtime libraries start a thread for "
                        "every CPU that they see.");
  if (spenders->threads <= threads_for_quota(process->quota)) {
    finding->fault = false;
    finding->cause = text("The quota is not a whole number of CPUs, and one thread fewer would "
                          "leave part of it unused.");
    finding->remedy = text("Raise the quota to %d CPUs", spenders->threads);
    return;
  }
  finding->remedy = text("Run only as many threads as the quota allows");
  finding->measures = MEASURE_FIT_THREADS;
}

void rule_cpu_quota(const Case *job) {
  Spenders spenders = {0};
  EACH_PROCESS (process, job->snapshot) {
    if (!process->target || !(process->throttled > NOTABLE_THROTTLING)) continue;
    if (!spenders.of || !share_quota(spenders.of, process))
      spenders = count_spenders(job->snapshot, process);
    bool working = false, hindered = false;
    EACH_THREAD (thread, job->snapshot, process) {
      working |= wants_cpu(thread);
      hindered |= wants_cpu(thread) && is_hindered(thread);
    }
    if (spenders.threads > process->quota ? !working
                                          : !hindered || !others_spend_it(process, &spenders))
      continue;
    int threads = spenders.threads;
    Finding finding = {
        RULE_CPU_QUOTA, true,
        .evidence =
            text("The cgroup's quota of %.3g CPU%s ran out in %s of its periods, and stopped %s.",
                 process->quota, process->quota == 1 ? "" : "s", percent_text(process->throttled).s,
                 threads > 1 ? text("all %d threads", threads).s : "the thread")};
    advise(process, &spenders, &finding);
    report(job, &finding, process);
  }
}
