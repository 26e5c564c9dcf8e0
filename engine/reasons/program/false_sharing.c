// Threads stall at cache lines in which each writes bytes of its own.
#include "engine/reasons/program/program.h"

#include <math.h>

void rule_false_sharing(const Case *job) {
  static const char *const paddings[] = {
      [LANGUAGE_UNKNOWN] = "",
      [LANGUAGE_C] = " (_Alignas(64) on a struct)",
      [LANGUAGE_CXX] = " (alignas(64) on a struct)",
      [LANGUAGE_FORTRAN] = " (as in sums(8, threads), of which each uses sums(1, me))"};
  const ProgramView *program = job->snapshot->program;
  const FalseSharing *sharing = &program->false_sharing;
  if (!(sharing->share >= NOTABLE_LOSS) || sharing->samples < SAMPLES_FOR_A_PART) return;
  Finding finding = {
      RULE_FALSE_SHARING,
      .evidence =
          text("%d%s threads write different bytes of one cache line%s%.40s%s, and %s of the work "
               "is spent at those writes.",
               sharing->threads, sharing->threads == MOST_SHARING_THREADS ? " or more" : "",
               sharing->variable ? " of " : "", sharing->variable ? sharing->variable : "",
               in_place(&sharing->place).s, percent_text(sharing->share).s),
      .cause = text("A core must own a whole cache line of 64 bytes to write to it, so the line "
                    "keeps moving between the cores' caches."),
      .remedy =
          text("Work on a local variable%s and store it once at the end, or give each thread's "
               "data 64 bytes of its own%s",
               parallelism_of(job) == BY_OPENMP ? " (a reduction clause does that)" : "",
               paddings[language_at(program, &sharing->place)])};
  report_loss(job, finding, sharing->share * program->efficiency);
}
