#include "engine/observe/look.h"

#include "engine/base/file.h"

#include <math.h>
#include <unistd.h>

Reading reading_take(const Machine *machine, const Observer *observer, const Snapshot *snapshot) {
  Reading reading = reading_create(machine, snapshot->thread_count);
  reading.time = clock_now();
  reading.own_seconds = clock_of_thread();
  double process_seconds = NAN;
  // From the end, where the newest are: they may be gone in a moment.
  for (int i = snapshot->thread_count, own = getpid(), timed = -1; i--;) {
    const ThreadView *thread = &snapshot->threads[i];
    const ProcessView *process = process_of(snapshot, thread);
    ThreadReading now = observer_last_reading(observer, thread->tid);
    if (!proc_read_thread(process->pid, thread->tid, &now) ||
        !proc_read_mask(thread->tid, &reading.masks[i]))
      continue;
    if (process->target && process->pid != own) { // our own team has no turnover
      if (timed != thread->process) process_seconds = proc_cpu_seconds(process->pid);
      timed = thread->process;
      now.process_seconds = process_seconds + now.stat.children_seconds;
      now.age = proc_age(&now.stat);
    }
    reading.threads[i] = now;
  }
  proc_read_cpus(machine, reading.cpus);
  file_id_set("/sys/devices/system/cpu", "nohz_full", &reading.tickless);
  return reading;
}

void observer_look(const Machine *machine, Observer *observer, Snapshot *snapshot) {
  Reading reading = reading_take(machine, observer, snapshot);
  observer_update(observer, &reading, snapshot);
  reading_free(&reading);
}
