// The nanoseconds that an empty parallel step takes: on our team, or as an OpenMP parallel region.
//
//   bench_step team|openmp THREADS SECONDS
#include "engine/base/series.h"
#include "engine/control/stopwatch.h"
#include "engine/workloads/list.h"

#include <err.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void do_nothing(Worker *worker, void *state) { (void)worker, (void)state; }

static Work no_work(void *state, int64_t steps) {
  (void)state, (void)steps;
  return (Work){1, 1};
}

static double time_team(const Machine *machine, const Plan *plan, double seconds) {
  static const atomic_bool never;
  Error error;
  Team *team = team_create(machine, plan->threads, (Supervisor){&never}, &error);
  if (!team || !team_pin(team, plan, &error)) errx(1, "%s", error.text);
  Stopwatch stopwatch = {0};
  while (stopwatch.seconds < seconds)
    stopwatch_time(&stopwatch, &(Lab){.plan = plan, .team = team},
                   &(Executor){.step = do_nothing, .count = no_work}, NULL, seconds / 10);
  return stopwatch_rates(&stopwatch, plan->workload, 0).step_seconds;
}

static double time_openmp(const Plan *plan, double seconds) {
  enum { TIMINGS = 10, REPEATS = 1000 };
#pragma omp parallel num_threads(plan->threads)
  {
    IdSet cpu = idset_of(plan->cpus[omp_get_thread_num()]);
    sched_setaffinity(0, sizeof cpu, (cpu_set_t *)&cpu);
  }
  double timings[TIMINGS];
  for (int i = 0; i < TIMINGS; i++) {
    double began = clock_now();
    int64_t steps = 0;
    for (; steps % REPEATS || clock_now() < began + seconds / TIMINGS; steps++) {
#pragma omp parallel num_threads(plan->threads)
      __asm__ volatile("");
    }
    timings[i] = (clock_now() - began) / (double)steps;
  }
  return summarise(timings, TIMINGS).median;
}

int main(int argc, char **argv) {
  static Plan plan;
  if (argc != 4) errx(2, "usage: bench_step team|openmp THREADS SECONDS");
  workloads_register();
  Error error;
  Settings settings = settings_default();
  settings_put(&settings, KNOB_THREADS, argv[2]);
  const Machine *machine = machine_discover(&error);
  if (!machine || !plan_make(machine, &settings, &plan, &error)) errx(2, "%s", error.text);
  double seconds = strtod(argv[3], NULL);
  printf("%g\n", 1e9 * (strcmp(argv[1], "team") != 0 ? time_openmp(&plan, seconds)
                                                     : time_team(machine, &plan, seconds)));
  return 0;
}
