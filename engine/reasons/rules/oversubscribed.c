// More busy threads than the allocation has CPUs.
#include "engine/reasons/rules/rule.h"

#include "engine/launch/launchers.h"
#include "engine/reasons/pools.h"

#include <math.h>
#include <string.h>

static const double fault_ratio = 1.25;

static bool is_fellow(const ProcessView *process, const ProcessView *other) {
  return other->target ? idset_equal(&other->allocation, &process->allocation)
                       : is_fellow_rank(process, other);
}

// Only a variable says how many CPUs the job has, and that is no proof.
static void note_beyond_grant(const Case *job, const ProcessView *process, int threads) {
  Finding finding = {RULE_OVERSUBSCRIBED,
                     false,
                     .evidence =
                         text("%d threads are busy, but the scheduler granted %d CPU%s.", threads,
                              process->allocation_size, plural(process->allocation_size)),
                     .cause = text("No cpuset confines the job to the CPUs that it was granted, so "
                                   "it may be taking other jobs' CPUs."),
                     .remedy = text("Ask for more CPUs, or run fewer threads"),
                     .measures = MEASURE_FIT_THREADS};
  report(job, &finding, process);
}

// The busy processes that share one's allocation.
typedef struct {
  const ProcessView *of;
  int threads, processes;
  IdSet masks;
  Text cause;
} Fellows;

static Text cause_of(const Case *job, const ProcessView *process, const Fellows *fellows) {
  Pools pools = pools_of(job->machine, job->snapshot, process);
  Text names = pools_text(&pools), whose = *names.s ? text(" (from %s)", names.s) : names;
  const Runtime *nested = pools_nested(&pools);
  if (nested)
    return text("Several threads call %s at once, and it starts more threads of its own.",
                nested->name);
  if (fellows->threads == fellows->processes)
    return text("More processes were started than the allocation has CPUs.");
  if (fellows->processes > 1)
    return text("Each process starts threads%s as if it were alone in the allocation.", whose.s);
  return text("More threads%s were started than the allocation has CPUs.", whose.s);
}

// Behind other work, those of a team that sleep at its barriers no longer look busy. They count
// all the same if they are exactly the threads of one pool.
static int threads_of(const Case *job, const ProcessView *process) {
  if (working_threads(job->snapshot, process) == process->busy_count) return process->busy_count;
  Pools pools = pools_of(job->machine, job->snapshot, process);
  for (const Pool *pool = pools.list; pool < pools.list + pools.count; pool++)
    if (pool->size == pools.threads && pool->runtime->pool != POOL_SCHEDULER) return pools.threads;
  return process->busy_count;
}

// A job's processes mostly have the same fellows, and there may be thousands: count those once.
static void count_fellows(const Case *job, const ProcessView *process, Fellows *fellows) {
  const ProcessView *counted = fellows->of;
  if (counted && is_fellow(counted, process) && !strcmp(counted->name, process->name) &&
      (process_rank(counted) < 0) == (process_rank(process) < 0))
    return;
  Fellows before = *fellows;
  *fellows = (Fellows){.of = process};
  EACH_PROCESS (fellow, job->snapshot) {
    if (!fellow->busy_count || !is_fellow(process, fellow)) continue;
    fellows->threads += threads_of(job, fellow);
    fellows->processes++;
    EACH_BUSY_THREAD (thread, job, fellow) idset_unite(&fellows->masks, &thread->allowed);
  }
  // The programs of one job have the cause of the busiest, which comes first.
  bool same =
      counted && before.threads == fellows->threads && idset_equal(&before.masks, &fellows->masks);
  fellows->cause = same ? before.cause : cause_of(job, process, fellows);
}

static void judge_busy(const Case *job, const ProcessView *process, const Fellows *fellows) {
  int threads = fellows->threads, processes = fellows->processes,
      masks = idset_count(&fellows->masks);
  // Without a cpuset, it may be the masks that hold a job to its grant.
  int cpus = MIN(idset_count(&process->allocation), MAX(masks, process->allocation_size));
  if (threads > process->allocation_size && threads <= cpus)
    note_beyond_grant(job, process, threads);
  if (threads <= cpus || !cpus) return;
  Finding finding = {.rule = RULE_OVERSUBSCRIBED,
                     .fault = threads >= fault_ratio * cpus,
                     .evidence = text("%d threads%s share %s%d CPU%s, so they take turns.", threads,
                                      processes > 1 ? text(" of %d processes", processes).s : "",
                                      masks < cpus ? "at most " : "", cpus, plural(cpus)),
                     .cause = fellows->cause,
                     .remedy = text("Run no more threads than there are CPUs"),
                     .measures = MEASURE_FIT_THREADS};
  if (processes > cpus) {
    finding.remedy = text("Run at most %d busy process%s here%s", cpus, cpus > 1 ? "es" : "",
                          threads > processes ? ", with one thread in each" : "");
    finding.measures = 0;
  }
  const Launcher *scheduler = scheduler_of(process->environment);
  if (scheduler) text_add(&finding.remedy, ", or ask the scheduler for more CPUs");
  if (scheduler && scheduler->more_cpus) text_add(&finding.remedy, " (%s)", scheduler->more_cpus);
  report(job, &finding, process);
}

// A pool that works in bursts has no busy thread, but in each burst its threads wait for each
// other.
static void note_bursts(const Case *job) {
  const Snapshot *snapshot = job->snapshot;
  int threads = 0;
  double running = 0, waiting = 0, other = 0;
  IdSet masks = {0};
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++) {
    if (!is_bursty(thread) || !process_of(snapshot, thread)->target) continue;
    threads++;
    running += thread->running;
    waiting += thread->waiting;
    idset_unite(&masks, &thread->allowed);
  }
  int cpus = idset_count(&masks);
  for (int i = 0; i < job->machine->cpu_count; i++)
    if (idset_has(&masks, job->machine->cpus[i].id)) other += fmax(snapshot->cpus[i].other, 0);
  if (threads < 2 * cpus || waiting < BUSY_DEMAND * cpus || other > BUSY_DEMAND * cpus) return;
  Finding finding = {
      .rule = RULE_OVERSUBSCRIBED,
      .evidence =
          text("%d threads work in bursts on %d CPU%s, and wait %s times as long as they run.",
               threads, cpus, plural(cpus), figure_text(waiting / running).s),
      .cause = text("A thread pool has more threads than CPUs, so they take turns in each burst."),
      .remedy = text("Make the thread pool smaller"),
      .measures = MEASURE_FIT_THREADS};
  EACH_PROCESS (process, snapshot) {
    bool bursts = false;
    EACH_THREAD (thread, snapshot, process) bursts |= is_bursty(thread);
    if (bursts && process->target) report(job, &finding, process);
  }
}

void rule_oversubscribed(const Case *job) {
  Fellows fellows = {0};
  EACH_BUSY_TARGET (process, job) {
    count_fellows(job, process, &fellows);
    judge_busy(job, process, &fellows);
  }
  if (!findings_faults(job->findings) && !findings_get(job->findings, RULE_OVERSUBSCRIBED))
    note_bursts(job);
}
