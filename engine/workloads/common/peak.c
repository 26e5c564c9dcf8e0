#include "engine/workloads/common/peak.h"

#include <math.h>
#include <string.h>

enum { BURSTS = 4, FIRST_ROUNDS = 256 };
static const double burst_seconds = 0.003;

typedef struct {
  const Kernels *kernels;
  int64_t rounds;
  int cpus;
  int long_enough;     // bursts so far
  double seconds;      // that the last one kept a CPU busy
  double *best_gflops; // of each worker
} Bursts;

// Bursts grow until they are long enough to be timed.
static void end_burst(void *context) {
  Bursts *bursts = context;
  if (bursts->seconds < burst_seconds && !bursts->long_enough)
    bursts->rounds *= 2;
  else
    bursts->long_enough++;
}

// All run at once, as SMT siblings and power limits require. But each is timed by its own CPU time,
// so that neither other work nor a slower thread lowers its figure.
static void run_bursts(Worker *worker, void *context) {
  Bursts *bursts = context;
  double *best = &bursts->best_gflops[worker->index];
  while (barrier_wait(worker->everyone, worker, end_burst, bursts) &&
         bursts->long_enough <= BURSTS) {
    double began = clock_of_thread(), flops = bursts->kernels->peak(bursts->rounds),
           seconds = clock_of_thread() - began;
    if (bursts->long_enough) *best = fmax(*best, flops / seconds / 1e9);
    if (!worker->index)
      bursts->seconds = seconds * worker->count / MIN(worker->count, bursts->cpus);
  }
}

bool peak_measure_each(Lab *lab, double *gflops) {
  const Plan *plan = lab->plan;
  IdSet cpus = plan_team_cpus(lab->machine, plan);
  Bursts bursts = {kernels_for(plan->isa, plan->type), FIRST_ROUNDS, .cpus = idset_count(&cpus),
                   .best_gflops = memset(gflops, 0, (size_t)plan->threads * sizeof *gflops)};
  lab_announce(lab, "measuring the peak FLOP rate", 0);
  return team_run(lab->team, run_bursts, &bursts);
}

double peak_measure(Lab *lab) {
  const Plan *plan = lab->plan;
  IdSet cpus = plan_team_cpus(lab->machine, plan);
  double each[THREAD_LIMIT], sum = peak_measure_each(lab, each) ? 0 : NAN;
  for (int i = 0; i < plan->threads; i++) sum += each[i];
  return sum / plan->threads * MIN(plan->threads, idset_count(&cpus));
}
