#include "engine/control/load.h"

#include "engine/observe/proc.h"
#include "engine/plan/plan.h"

#include <stdlib.h>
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
