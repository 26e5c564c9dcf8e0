// In the parallel work, some threads wait while others work.
#include "engine/reasons/program/program.h"

#include <math.h>

static const double least_balance = 0.85, least_moving_loss = 0.2;

static Text remedy_for(const Case *job, const CodePlace *place) {
  switch (parallelism_of(job)) {
  case BY_OPENMP:
    return text("Hand out the iterations as the threads become free, with %s, or give each thread "
                "an equal amount of work",
                parallel_loop(language_at(job->snapshot->program, place), "schedule(dynamic)").s);
  case BY_RANKS: return text("Divide the data so that each rank gets an equal amount of work");
  default:
    return text(
        "Give each thread an equal amount of work, or let them take small pieces from a queue");
  }
}

// A thread that other work keeps from its CPU would have worked for that time too.
static double wanted_time(const ThreadTime *thread) {
  double run = thread->work + thread->spin + thread->mpi;
  return (thread->work - thread->serial) * (run > 0 ? 1 + fmax(thread->waiting, 0) / run : 1);
}

void rule_imbalance(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  if (program->team < 2 || !has_spare_time(program)) return;
  double mean = 0, most = 0, least = 1, most_wanted = 0, mean_wanted = 0;
  for (const ThreadTime *thread = program->threads;
       thread < program->threads + program->thread_count; thread++) {
    if (!is_in_team(program, thread)) continue;
    mean += (thread->work - thread->serial) / program->team;
    most = fmax(most, thread->work - thread->serial);
    least = fmin(least, thread->work - thread->serial);
    mean_wanted += wanted_time(thread) / program->team;
    most_wanted = fmax(most_wanted, wanted_time(thread));
  }
  const char *worker = parallelism_of(job) == BY_RANKS ? "rank" : "thread";
  double loss = fmin(most - mean, most_wanted - mean_wanted);
  Finding finding = {RULE_IMBALANCE, .remedy = remedy_for(job, &program->uneven_place)};
  if (program->balance < least_balance && loss >= NOTABLE_LOSS) {
    finding.evidence = text(
        "The parallel work is uneven%s: the busiest %s has work for %s of the run, and another "
        "for only %s.",
        in_place(&program->uneven_place).s, worker, percent_text(most).s, percent_text(least).s);
    finding.cause = text("Each %s has a fixed part of the work, and the parts take unequal times. "
                         "All wait for the slowest.",
                         worker);
    report_loss(job, finding, loss);
    return;
  }
  // What moves from thread to thread cancels in the totals. In MPI it looks like communication.
  ThreadTime all = program_mean_time(program);
  loss = 1 - program->serial_share - program->idle_share - mean_wanted - all.mpi -
         fmax(all.waiting, 0);
  if (loss < least_moving_loss || all.waiting >= NOTABLE_LOSS || parallelism_of(job) == BY_RANKS)
    return;
  finding.evidence =
      text("In the parallel work, the threads wait for each other for %s of the run, "
           "although each has the same total of work.",
           percent_text(loss).s);
  finding.cause =
      text("Which thread is the slowest changes from step to step; or the threads wait "
           "for a lock, or the parallel regions are too short to pay for their barriers.");
  text_add(&finding.remedy, ". If the steps are even already, use fewer locks and longer regions");
  report_loss(job, finding, loss);
}
