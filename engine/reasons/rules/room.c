#include "engine/reasons/rules/room.h"

#include <math.h>

double share_with_room(const Case *job, const ProcessView *process, const IdSet *cpus) {
  int threads = process->busy_count, reaching = 0, held = 0;
  EACH_BUSY_THREAD (thread, job, process) {
    reaching += idset_meets(&thread->allowed, cpus);
    held += idset_within(&thread->allowed, cpus);
  }
  if (held == reaching) return (double)held / threads;
  IdSet masks = busy_masks(job, process), there = masks;
  idset_intersect(&there, cpus);
  Level level =
      threads <= machine_groups_in(job->machine, &masks, LEVEL_CORE) ? LEVEL_CORE : LEVEL_CPU;
  double room = (double)machine_groups_in(job->machine, &there, level) /
                MIN(threads, machine_groups_in(job->machine, &masks, level));
  return fmax(fmin(room, (double)reaching / threads), (double)held / threads);
}
