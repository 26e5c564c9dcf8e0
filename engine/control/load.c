#include "engine/control/load.h"

#include "engine/observe/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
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

static struct flock claim_on(int cpu) {
  return (struct flock){.l_type = F_WRLCK, .l_start = cpu, .l_len = 1};
}

static IdSet claimed_by_others(const Machine *machine, int claims) {
  IdSet taken = {0};
  IDSET_EACH (cpu, &machine->usable) {
    struct flock claim = claim_on(cpu);
    if (!fcntl(claims, F_OFD_GETLK, &claim) && claim.l_type != F_UNLCK) idset_add(&taken, cpu);
  }
  return taken;
}

void claims_release(int claims) { fcntl(claims, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK}); }

// False if another team has claimed one of the plan's CPUs since we looked.
static bool claim_cpus(int claims, const Plan *plan, const IdSet *known_as_taken) {
  claims_release(claims);
  for (int thread = 0; thread < plan->threads && plan->cpus[thread] != UNPINNED; thread++) {
    int cpu = plan->cpus[thread];
    struct flock claim = claim_on(cpu);
    if (fcntl(claims, F_OFD_SETLK, &claim) && errno == EAGAIN && !idset_has(known_as_taken, cpu))
      return false;
  }
  return true;
}

bool plan_and_claim(const Machine *machine, const double *load, int claims,
                    const Settings *settings, Plan *plan, Error *error) {
  enum { MOST_ATTEMPTS = 64 };
  // More than any load: what a short look sees may pass, but a claim lasts for a whole trial.
  static const double claimed_load = 2;
  if (!load) return plan_make(machine, settings, plan, error);
  double *expected = allocate(machine->cpu_count, sizeof *expected);
  bool planned = false;
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    IdSet taken = claimed_by_others(machine, claims);
    for (int i = 0; i < machine->cpu_count; i++)
      expected[i] = fmax(load[i], 0) + claimed_load * idset_has(&taken, machine->cpus[i].id);
    planned = plan_make_beside(machine, expected, settings, plan, error);
    if (!planned || claim_cpus(claims, plan, &taken)) break;
  }
  free(expected);
  return planned;
}
