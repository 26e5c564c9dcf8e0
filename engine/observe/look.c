#include "engine/observe/look.h"

#include <math.h>

Reading reading_take(const Machine *machine, const Observer *observer, const Snapshot *snapshot) {
  Reading reading = reading_create(machine, snapshot->thread_count);
  reading.time = clock_now();
  reading.own_seconds = clock_of_thread();
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    ThreadReading now = observer_last_reading(observer, thread->tid);
    if (proc_read_thread(process_of(snapshot, thread)->pid, thread->tid, &now) &&
        proc_read_mask(thread->tid, &reading.masks[i]))
      reading.threads[i] = now;
  }
  proc_read_cpus(machine, reading.cpus);
  return reading;
}

void observer_look(const Machine *machine, Observer *observer, Snapshot *snapshot) {
  Reading reading = reading_take(machine, observer, snapshot);
  observer_update(observer, &reading, snapshot);
  reading_free(&reading);
}

void throttle_look(Throttle *throttle, ProcessView *process) {
  if (!isfinite(process->quota)) return;
  Quota now = cgroup_quota(text("/proc/%d", process->pid).s);
  process->throttled = throttle_update(throttle, &now);
}
