// One pinned worker waits and its peers do not, because a helper thread keeps waking on its CPU.
#include "engine/reasons/rules/rule.h"

static const double notable_wait = 0.05;

static const ThreadView *helper_beside(const Snapshot *snapshot, const ThreadView *worker) {
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++)
    if (!thread->busy && process_of(snapshot, thread)->target && thread->cpu == worker->cpu &&
        thread->running >= worker->waiting / 3)
      return thread;
  return NULL;
}

void rule_helper_thread(const Case *job) {
  int calm_peers = 0;
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (thread, job, process) calm_peers += thread->waiting <= notable_wait;
  EACH_BUSY_TARGET (process, job)
    EACH_BUSY_THREAD (worker, job, process) {
      if (!calm_peers || !(worker->waiting > notable_wait) || idset_count(&worker->allowed) != 1 ||
          was_found(job, RULE_SHARED_CPU, process))
        continue;
      const ThreadView *helper = helper_beside(job->snapshot, worker);
      if (!helper) continue;
      Finding finding = {
          RULE_HELPER_THREAD, false,
          .evidence = text("Thread %d waits %s of the time on CPU %d, where thread %d (%s) runs "
                           "for %s of the time.",
                           worker->tid, percent_text(worker->waiting).s, worker->cpu, helper->tid,
                           helper->name, percent_text(helper->running).s),
          .cause = text("A helper thread (for communication, I/O or a runtime library) shares a "
                        "CPU with a worker thread, and the other workers wait for that one."),
          .remedy = text("Leave a spare core for the helper threads")};
      report(job, &finding, process);
    }
}
