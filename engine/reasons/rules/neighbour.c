// Whose work it is that takes a job's CPUs.
#include "engine/reasons/rules/rule.h"

#include "engine/snapshot/jobs.h"

#include <math.h>

static double taken_by(const Case *job, const ProcessView *process, const IdSet *cpus) {
  double taken = 0;
  EACH_THREAD (thread, job->snapshot, process)
    if (idset_has(cpus, thread->cpu)) taken += fmax(thread->running, 0);
  return taken;
}

const ProcessView *name_neighbour(const Case *job, const IdSet *cpus, Finding *finding) {
  const ProcessView *heaviest = NULL;
  double most = 0;
  int count = 0;
  EACH_PROCESS (process, job->snapshot) {
    double taken = process->target ? 0 : taken_by(job, process, cpus);
    if (taken < NOTABLE_LOAD / 4) continue;
    count++;
    if (taken > most) heaviest = process;
    most = fmax(most, taken);
  }
  if (heaviest)
    text_add(&finding->evidence, " The other work is %s%s.", process_in_full(heaviest).s,
             count > 1 ? text(", with %d more", count - 1).s : "");
  return heaviest;
}
