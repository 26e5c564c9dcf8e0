#include "engine/control/stopwatch.h"

#include "engine/runtime/ranks.h"

#include <math.h>
#include <signal.h>

typedef struct {
  const Executor *executor;
  void *state;
  int64_t repeats;
  Offload *offload;
  double began, ended;
  double device_seconds;
} Timing;

static sigset_t continue_signal(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCONT);
  return set;
}

void stopwatch_notice_stops(void) {
  sigset_t set = continue_signal();
  pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static bool was_stopped(void) {
  sigset_t set = continue_signal();
  return sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGCONT;
}

static void read_clock(void *time) { *(double *)time = clock_now(); }

// The clock is read by the last to reach a barrier: any one thread might get its CPU late.
static void repeat_steps(Worker *worker, void *context) {
  Timing *timing = context;
  worker_meet(worker); // so that all are awake, and spinning, when the clock starts
  bool going = barrier_wait(worker->everyone, worker, read_clock, &timing->began);
  for (int64_t left = timing->repeats; going && left--;) {
    if (!left) worker_trace(worker, true);
    timing->executor->step(worker, timing->state);
    going = barrier_wait(worker->everyone, worker, left ? NULL : read_clock, &timing->ended);
  }
  worker_turn_to(worker, ACTIVITY_COMPUTE);
  worker_trace(worker, false);
}

static void repeat_on_gpu(Worker *worker, void *context) {
  Timing *timing = context;
  timing->began = clock_now();
  timing->device_seconds = offload_time(timing->offload, worker, timing->executor->launch,
                                        timing->state, timing->repeats);
  timing->ended = clock_now();
}

bool stopwatch_time(Stopwatch *stopwatch, Lab *lab, const Executor *executor, void *state,
                    double seconds) {
  Timing timing = {executor, state, MAX(stopwatch->repeats, 1), lab->offload};
  ranks_take_largest(&seconds, 1); // so that all begin together
  if (!(lab->offload ? lab_drive(lab, repeat_on_gpu, &timing)
                     : team_run(lab->team, repeat_steps, &timing)))
    return false;
  Work work = executor->count ? executor->count(state, timing.repeats)
                              : work_times(lab->plan->demand.step, (double)timing.repeats);
  // Ranks keep and drop the same timings. Those that share a problem must also take the same steps.
  double took = fmax(timing.ended - timing.began, 1e-9), worst[] = {took, was_stopped()};
  ranks_take_largest(worst, COUNT_OF(worst));
  if (worst[1] > 0) return true;
  if (lab->plan->demand.exchange) took = worst[0];
  stopwatch->repeats = llround((double)timing.repeats * fmin(seconds / took, 100));
  stopwatch->warm |= worst[0] > seconds / 2;
  if (!stopwatch->warm) return true;
  int slot = stopwatch->count++ % KEPT_TIMINGS;
  stopwatch->seconds += worst[0];
  if (lab->offload) took = timing.device_seconds;
  stopwatch->timings[slot] = rates_of(lab->plan->workload, work, timing.repeats, took);
  return true;
}

Rates stopwatch_rates(const Stopwatch *stopwatch, const Workload *workload, int first) {
  Rates timings[KEPT_TIMINGS];
  int count = 0;
  for (int i = MAX(first, stopwatch->count - KEPT_TIMINGS); i < stopwatch->count; i++)
    timings[count++] = stopwatch->timings[i % KEPT_TIMINGS];
  return rates_median(workload, timings, count);
}
