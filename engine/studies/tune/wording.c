// A tuning in words, for its printed report and its document.
#include "engine/studies/tune/tuning.h"

#include <math.h>

static Text shape_text(const UserProgram *program, Shape shape) {
  Text threads = text("%d thread%s", shape.threads, plural(shape.threads));
  if (!program_has_ranks(program))
    return !shape.threads    ? (Text){""}
           : shape.ranks > 1 ? text("%d processes of %s", shape.ranks, threads.s)
                             : threads;
  return text("%d rank%s%s%s", shape.ranks, plural(shape.ranks), shape.threads ? " of " : "",
              shape.threads ? threads.s : "");
}

Text candidate_label(const Tuning *tuning, const Candidate *candidate) {
  Text label = program_label(&candidate->settings),
       shape = shape_text(tuning->program, candidate->shape);
  if (candidate != *tuning->list) return label;
  if (!settings_equal(&candidate->settings, (Settings[]){program_settings(BY_SPEEDUP)}))
    return text("as given, with %s", label.s);
  if (candidate->seen.lasting && candidate->seen.working &&
      candidate->seen.working != candidate_size(tuning, candidate))
    text_add(&shape, "; %d busy", candidate->seen.working);
  return *shape.s ? text("%s (%s)", label.s, shape.s) : label;
}

Text timings_text(const Tuning *tuning, const Timings *timings) {
  double median = timings_measure(timings).median;
  return !tuning->metric                 ? seconds_text(median)
         : median >= 100 && median < 1e7 ? count_text((int64_t)llround(median))
                                         : text("%.3g", median);
}

Text candidate_measure_text(const Tuning *tuning, const Candidate *candidate) {
  Text seconds = seconds_text(candidate_seconds(candidate));
  return tuning->metric
             ? text("%s, in %s", timings_text(tuning, candidate_timings(candidate)).s, seconds.s)
             : seconds;
}

Text tuning_summary(const Tuning *tuning, const TuningVerdict *verdict) {
  const Candidate *given = *tuning->list, *leader = tuning->leader;
  Text said = text("%.120s: %s", candidate_label(tuning, verdict->best).s,
                   candidate_measure_text(tuning, verdict->best).s),
       rival = program_label(&leader->settings);
  int runs = MIN(leader->fresh.count, given->fresh.count);
  if (verdict->best != given)
    text_add(&said, ", which is %s. In %d new run%s of each, its lead exceeds the noise of %s.",
             gain_text(1 + verdict->lead).s, runs, plural(runs), percent_text(verdict->noise).s);
  else if (leader == given)
    text_add(&said, ". %s",
             tuning->count > 1 ? "No other setting was faster." : "No other setting was tried.");
  else if (isnan(verdict->noise))
    text_add(&said, ". With %.120s it seemed faster, but no new runs have confirmed that.",
             rival.s);
  else if (verdict->lead <= 0)
    text_add(&said, ". With %.120s it seemed faster, but in new runs it was not.", rival.s);
  else
    text_add(&said, ". With %.120s it led by %s in new runs, but that is within the noise of %s.",
             rival.s, percent_text(verdict->lead).s, percent_text(verdict->noise).s);
  return said;
}
