// Which of the settings is fastest, and whether its lead is more than chance.
#include "engine/studies/tune/tuning.h"

#include <math.h>

double timings_seconds(const Timings *timings) {
  return timings->count ? summarise(timings->seconds, timings->count).median : NAN;
}

Statistics timings_measure(const Timings *timings) {
  return timings->count ? summarise(timings->measures, timings->count) : (Statistics){NAN, NAN};
}

double timings_gain(const Tuning *tuning, const Timings *timings, const Timings *others) {
  return metric_speedup(tuning->metric ? tuning->metric : &(Metric){.lower_is_better = true},
                        timings_measure(timings).median, timings_measure(others).median);
}

const Timings *candidate_timings(const Candidate *candidate) {
  return candidate->fresh.count ? &candidate->fresh : &candidate->searched;
}

double candidate_seconds(const Candidate *candidate) {
  return timings_seconds(candidate_timings(candidate));
}

int candidate_runs(const Candidate *candidate) {
  return candidate->searched.count + candidate->fresh.count;
}

double candidate_gain(const Tuning *tuning, const Candidate *candidate, const Candidate *other) {
  if (candidate->fate != FATE_TIMED || other->fate != FATE_TIMED) return NAN;
  return candidate->fresh.count && other->fresh.count
             ? timings_gain(tuning, &candidate->fresh, &other->fresh)
             : timings_gain(tuning, &candidate->searched, &other->searched);
}

int candidate_size(const Tuning *tuning, const Candidate *candidate) {
  const UserProgram *program = tuning->program;
  return candidate->shape.threads || program_has_ranks(program)
             ? shape_size(program, candidate->shape)
             : program->cores;
}

Candidate *tuning_fastest(const Tuning *tuning) {
  Candidate *given = *tuning->list, *fastest = given;
  for (int i = 1; i < tuning->count; i++)
    if (candidate_gain(tuning, tuning->list[i], fastest) > (fastest == given ? LEAST_GAIN : 1))
      fastest = tuning->list[i];
  return fastest;
}

Candidate *tuning_smallest(const Tuning *tuning, Candidate *best, int least_runs) {
  Candidate *smallest = best;
  for (int i = 0; i < tuning->count; i++) {
    Candidate *candidate = tuning->list[i];
    int fewer = candidate_size(tuning, smallest) - candidate_size(tuning, candidate);
    if (candidate_runs(candidate) < least_runs ||
        !(candidate_gain(tuning, best, candidate) <= NEARLY_AS_FAST))
      continue;
    if (fewer > 0 ||
        (!fewer && smallest != best && candidate_gain(tuning, candidate, smallest) > 1))
      smallest = candidate;
  }
  return smallest;
}

// Adds the squared deviations of its runs' logarithms, and returns their degrees of freedom. One
// fresh run has no scatter, so then the earlier ones count too.
static double add_scatter(const Candidate *candidate, double *squares) {
  const Timings *parts[] = {&candidate->fresh, &candidate->searched};
  double sum = 0, sum_of_squares = 0, count = 0;
  for (int part = 0; part < COUNT_OF(parts) && count < 2; part++)
    for (int i = 0; i < parts[part]->count; i++, count++) {
      double value = log(parts[part]->measures[i]);
      sum += value;
      sum_of_squares += value * value;
    }
  *squares += fmax(sum_of_squares - sum * sum / count, 0);
  return count - 1;
}

// The lead that chance gives one of two equal settings once in 100 times, by Student's t; or once
// in 1,000, where a lead is put to this test after each round. The formulas are within 7% of the
// tables.
static double noise_between(const Candidate *a, const Candidate *b, bool repeatedly) {
  double squares = 0, freedom = add_scatter(a, &squares) + add_scatter(b, &squares);
  if (freedom < 2) return NAN;
  double quantile = repeatedly ? 3.09 + 9.3 / (freedom - 1.55) : 2.33 + 3.7 / (freedom - 1.2),
         error = sqrt(squares / freedom * (1.0 / a->fresh.count + 1.0 / b->fresh.count));
  return fmax(exp(quantile * error), LEAST_GAIN) - 1;
}

TuningVerdict tuning_verdict(const Tuning *tuning) {
  TuningVerdict verdict = {.lead = NAN, .noise = NAN};
  Candidate *given = tuning->count ? *tuning->list : NULL, *leader = tuning->leader;
  if (!given || !given->searched.count || given->fate != FATE_TIMED) return verdict;
  if (leader != given && leader->fresh.count && given->fresh.count) {
    verdict.lead = candidate_gain(tuning, leader, given) - 1;
    verdict.noise = noise_between(leader, given, tuning->more_rounds);
  }
  verdict.best = verdict.lead > verdict.noise ? leader : given;
  verdict.smallest = tuning_smallest(tuning, verdict.best, 2);
  if (verdict.smallest == verdict.best) verdict.smallest = tuning_smallest(tuning, verdict.best, 1);
  return verdict;
}
