#include "engine/control/repin.h"

#include "engine/observe/proc.h"
#include "engine/reasons/doctor.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

void repin_add(Repin *repin, Move move) {
  if (!(repin->count & (repin->count - 1))) { // at each power of two
    Move *larger = allocate(2 * (int64_t)repin->count, sizeof move);
    if (repin->count) memcpy(larger, repin->moves, (size_t)repin->count * sizeof move);
    free(repin->moves);
    repin->moves = larger;
  }
  repin->moves[repin->count++] = move;
}

void repin_free(Repin *repin) {
  free(repin->moves);
  *repin = (Repin){0};
}

bool process_may_be_repinned(const ProcessView *process, Error *error) {
  if (!process->ours) return fail(error, "process %d is not yours", process->pid);
  if (!process->allocation_known)
    return fail(error,
                "the scheduler has not set a cpuset, so the other CPUs may belong to another job");
  return true;
}

static bool choose_processes(const Snapshot *snapshot, IdSet *chosen, Error *error) {
  EACH_PROCESS (process, snapshot) {
    if (!process->target || !process->allocation_size) continue;
    if (!process_may_be_repinned(process, error)) return false;
    idset_add(chosen, (int)(process - snapshot->processes));
  }
  return true;
}

bool repin_plan(const Machine *machine, const Snapshot *snapshot, Repin *plan, Error *error) {
  IdSet chosen = {0};
  if (!choose_processes(snapshot, &chosen, error)) return false;
  int *cpus = spread_threads(machine, snapshot, &chosen, WITHIN_CPUSETS);
  bool changes = false;
  IDSET_EACH (index, &chosen) {
    const ProcessView *process = &snapshot->processes[index];
    Move move = {process->pid, 0, process->started, .to = spread_cpus(snapshot, process, cpus)},
         rest = move;
    if (!idset_count(&move.to)) continue;
    EACH_THREAD (thread, snapshot, process) {
      if (cpus[thread - snapshot->threads] < 0) continue;
      move = (Move){process->pid, thread->tid, process->started, .from = thread->allowed,
                    .to = idset_of(cpus[thread - snapshot->threads])};
      memcpy(move.name, thread->name, NAME_SIZE);
      changes |= !idset_equal(&move.from, &move.to);
      repin_add(plan, move);
    }
    repin_add(plan, rest);
  }
  free(cpus);
  if (changes) return true;
  error_set(error, "%s",
            plan->count ? "each busy thread already has the best CPU that it can have"
                        : "no thread is busy");
  repin_free(plan);
  return false;
}

static bool move_process(const Move *first, const Move *rest, Repin *undo, Error *error) {
  Stat stat;
  Move back = {rest->pid, 0, rest->started};
  if (!proc_read_stat(text("/proc/%d", rest->pid).s, &stat) || stat.started != rest->started ||
      !proc_read_mask(rest->pid, &back.to))
    return true; // it has exited, and its pid may be another's
  int count, *tids = proc_list(text("/proc/%d/task", rest->pid).s, &count), failure = 0;
  for (int i = 0; i < count && !failure; i++) {
    const Move *move = first;
    while (move < rest && move->tid != tids[i]) move++;
    Move own_back = {rest->pid, tids[i], rest->started};
    if (proc_read_mask(tids[i], &own_back.to) &&
        !sched_setaffinity(tids[i], sizeof move->to, (const cpu_set_t *)&move->to))
      repin_add(undo, own_back);
    else if (errno != ESRCH)
      failure = errno;
  }
  repin_add(undo, back);
  free(tids);
  return !failure ||
         fail(error, "a thread of process %d could not be moved: %s", rest->pid, strerror(failure));
}

bool repin_apply(const Repin *plan, Repin *undo, Error *error) {
  for (int first = 0, i = 0; i < plan->count; i++) {
    if (plan->moves[i].tid) continue;
    if (!move_process(&plan->moves[first], &plan->moves[i], undo, error)) return false;
    first = i + 1;
  }
  return true;
}
