#include "engine/control/load.h"

#include "engine/observe/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const struct timespec interval = {.tv_nsec = 100000000}; // ten of the kernel's ticks

double *load_sample(const Machine *machine) {
  if (!plan_heeds_load(machine)) return NULL;
  int count = machine->cpu_count;
  CpuReading *before = allocate(2 * (int64_t)count, sizeof *before), *after = before + count;
  proc_read_cpus(machine, before);
  double began = clock_now();
  nanosleep(&interval, NULL);
  proc_read_cpus(machine, after);
  double *load = allocate(count, sizeof *load);
  // Idle time is kept by the clock, but busy time by ticks, which a virtual CPU can miss.
  double ticks = (clock_now() - began) * (double)sysconf(_SC_CLK_TCK);
  for (int i = 0; i < count; i++) load[i] = 1 - (after[i].idle - before[i].idle) / ticks;
  free(before);
  return load;
}

// Returns a CPU that turns out to be another's, or -1.
static int claim_cpus(int claims, const Plan *plan, const IdSet *known_as_taken) {
  fcntl(claims, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
  for (int thread = 0; thread < plan->threads && plan->cpus[thread] != UNPINNED; thread++) {
    int cpu = plan->cpus[thread];
    struct flock byte = {.l_type = F_WRLCK, .l_start = cpu, .l_len = 1};
    if (fcntl(claims, F_OFD_SETLK, &byte) && errno == EAGAIN && !idset_has(known_as_taken, cpu))
      return cpu;
  }
  return -1;
}

bool plan_and_claim(const Machine *machine, const double *load, int claims,
                    const Settings *settings, Plan *plan, Error *error) {
  static const double claimed_load = 0.5; // less than a busy CPU's, since its team may be paused
  if (!load) return plan_make(machine, settings, plan, error);
  double *expected = allocate(machine->cpu_count, sizeof *expected);
  memcpy(expected, load, (size_t)machine->cpu_count * sizeof *expected);
  IdSet taken = {0};
  bool planned;
  while ((planned = plan_make_beside(machine, expected, settings, plan, error))) {
    int cpu = claim_cpus(claims, plan, &taken);
    if (cpu < 0) break;
    idset_add(&taken, cpu);
    expected[machine->cpu_by_id[cpu]] = fmax(load[machine->cpu_by_id[cpu]], 0) + claimed_load;
  }
  free(expected);
  return planned;
}
