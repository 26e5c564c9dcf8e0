// Which cores a team takes on a node that it shares with other work.
#include "engine/plan/plan.h"

#include <math.h>
#include <stdlib.h>

// Up to this load, all cores count as equally quiet: a short look cannot tell them apart.
static const double quiet_load = 0.25;

static int compare_loads(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

IdSet plan_quiet_cpus(const Machine *machine, const double *load, int threads) {
  if (!load) return machine->usable;
  int cores = machine->group_count[LEVEL_CORE], count = 0;
  double *of_core = allocate(2 * (int64_t)cores, sizeof *of_core), *sorted = of_core + cores;
  for (int i = 0; i < machine->cpu_count; i++) // work on an SMT sibling takes from the whole core
    of_core[machine->cpus[i].group[LEVEL_CORE]] += fmax(load[i], 0);
  IdSet ours = {0}, quiet = {0};
  IDSET_EACH (id, &machine->usable) idset_add(&ours, machine_cpu(machine, id)->group[LEVEL_CORE]);
  IDSET_EACH (core, &ours) sorted[count++] = fmax(of_core[core], quiet_load);
  qsort(sorted, (size_t)count, sizeof *sorted, compare_loads);
  // Where the quiet ones are too few, the least busy make up the number, and no more.
  double limit = sorted[MIN(threads, count) - 1];
  int spare = threads;
  for (int i = 0; sorted[i] < limit; i++) spare--;
  IdSet taken = {0};
  IDSET_EACH (core, &ours)
    if (of_core[core] < limit || (of_core[core] == limit && (limit == sorted[0] || spare-- > 0)))
      idset_add(&taken, core);
  IDSET_EACH (id, &machine->usable)
    if (idset_has(&taken, machine_cpu(machine, id)->group[LEVEL_CORE])) idset_add(&quiet, id);
  free(of_core);
  return quiet;
}
