// One thread works alone, in code that the others never run.
#include "engine/reasons/program/program.h"

#include <math.h>

static const double least_share = 0.15;

static Text remedy_for(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  switch (parallelism_of(job)) {
  case BY_OPENMP:
    return text("Run its loops in parallel, with %s, or do less of that work",
                parallel_loop(language_at(program, &program->serial_place), "").s);
  case BY_RANKS: return text("Divide that work among the ranks, or do less of it");
  default: return text("Divide that work among the threads, or do less of it");
  }
}

void rule_serial_section(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  double share = program->serial_share;
  // Giving memory back to the kernel is serial too, but has its own cure.
  double explained = findings_get(job->findings, RULE_PAGE_FAULTS) ? most_kernel_time(program) : 0;
  if (program->team < 2 || share - explained < least_share || !has_spare_time(program)) return;
  bool of_ranks = parallelism_of(job) == BY_RANKS, hybrid = !of_ranks && program->processes > 1;
  Finding finding = {
      RULE_SERIAL_SECTION,
      .evidence = text("One %s%s works alone for %s of the run, most of all%s.",
                       of_ranks ? "rank" : "thread", hybrid ? " of each rank" : "",
                       percent_text(share).s, in_place(&program->serial_place).s),
      .cause = text("No other %s runs that code, so more cores do not shorten it (Amdahl's law).",
                    of_ranks ? "rank" : "thread"),
      .remedy = remedy_for(job)};
  if (!*in_place(&program->serial_place).s)
    finding.evidence = text("One thread works alone for %s of the run.", percent_text(share).s);
  // If it were all at the start, its middle would be at half of its share.
  if (!program->attached && program->serial_middle < 0.5 * share + 0.1 * (1 - share))
    text_add(&finding.cause, " It comes at the start, so a longer run would lose less by it.");
  int sharers = hybrid ? program->team / program->processes : program->team;
  report_loss(job, finding, share * (1 - 1.0 / MAX(sharers, 2)));
}
