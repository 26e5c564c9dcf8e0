// In the parallel work, some threads wait while others work.
#include "engine/reasons/program/program.h"

#include <math.h>

static const double least_balance = 0.8, least_moving_loss = 0.25;

static Text remedy_for(const Case *job, const CodePlace *place) {
  switch (parallelism_of(job)) {
  case BY_OPENMP:
    return text("Give each thread an equal amount of work, or hand out the iterations as the "
                "threads become free, with %s%s",
                parallel_loop(language_at(job->snapshot->program, place), "schedule(dynamic)").s,
                nodes_in_use(job->machine, job->snapshot->program) > 1
                    ? ", though that makes more accesses remote"
                    : "");
  case BY_RANKS:
  case BY_PROCESSES:
    return text("Divide the data so that each %s gets an equal amount of work", worker_word(job));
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
  // Threads whose pages are remote are slower, and that is the thing to cure.
  const Finding *touch = findings_get(job->findings, RULE_SERIAL_FIRST_TOUCH);
  if (isnan(program->balance) || !has_spare_time(program) || (touch && touch->fault)) return;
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
  const char *worker = worker_word(job);
  double loss = fmin(most - mean, most_wanted - mean_wanted);
  Finding finding = {RULE_IMBALANCE, .remedy = remedy_for(job, &program->uneven_place)};
  if (program->balance < least_balance && loss >= NOTABLE_LOSS) {
    finding.evidence = text(
        "The parallel work is uneven%s: the busiest %s has work for %s of the run, and another "
        "for only %s.",
        in_place(&program->uneven_place).s, worker, percent_text(most).s, percent_text(least).s);
    finding.cause = text("The parts of the work are unequal, a lock favours one %s, or one CPU is "
                         "slower. The others must wait for the slowest.",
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
  finding.cause = text("A different thread is the slowest each time, or the threads wait for a "
                       "lock, or the parallel regions are so short that their barriers dominate.");
  finding.remedy = text("If there is a lock or a critical section, do less in it. If the regions "
                        "are short, join them. Otherwise: %s",
                        finding.remedy.s);
  report_loss(job, finding, loss);
}
