// One thread works alone, in code that the others never run.
#include "engine/reasons/program/program.h"

#include <math.h>

static const double least_share = 0.15;

static Text remedy_for(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  if (program->serial_in_turns)
    return text("Move as much as you can out of that section, so that it runs in parallel");
  if (parallelism_of(job) != BY_OPENMP)
    return text("Give each %s a part of that work, or do less of it", worker_word(job));
  return text("Run its loops in parallel, with %s, or do less of that work",
              parallel_loop(language_at(program, &program->serial_place), "").s);
}

void rule_serial_section(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  double share = program->serial_share;
  // Giving memory back to the kernel is serial too, but has its own cure.
  double explained = findings_get(job->findings, RULE_PAGE_FAULTS) ? most_kernel_time(program) : 0;
  if (program->team < 2 || isnan(share) || share - explained < least_share ||
      !has_spare_time(program))
    return;
  bool hybrid = program->processes > 1 && program->team > program->processes;
  Text place = in_place(&program->serial_place),
       reason = program->serial_in_turns ? text("They take turns at that code, as under a lock or "
                                                "in a single or critical section")
                                         : text("No other %s runs that code", worker_word(job));
  Finding finding = {RULE_SERIAL_SECTION,
                     .evidence = text("One %s%s works alone for %s of the run%s%s.",
                                      worker_word(job), hybrid ? " of each rank" : "",
                                      percent_text(share).s, *place.s ? ", mostly" : "", place.s),
                     .cause = text("%s, so more cores do not shorten it (Amdahl's law).", reason.s),
                     .remedy = remedy_for(job)};
  // If it were all at the start, its middle would be at half of its share.
  if (!program->attached && program->serial_middle < 0.5 * share + 0.1 * (1 - share))
    text_add(&finding.cause, " It happens at the start, so it would matter less in a longer run.");
  int sharers = hybrid ? program->team / program->processes : program->team;
  report_loss(job, finding, share * (1 - 1.0 / MAX(sharers, 2)));
}
