#include "engine/snapshot/comparison.h"

#include <math.h>

double snapshot_elements(const Snapshot *snapshot) {
  int64_t count;
  return parse_count(settings_get(&snapshot->resolved, KNOB_SIZE), &count) ? (double)count : 1;
}

bool knob_changes_problem(KnobId knob) {
  return knob == KNOB_WORKLOAD || knob == KNOB_SIZE || knob == KNOB_GPU || knobs[knob].has_own_size;
}

bool knob_changes_bytes(KnobId knob, const Workload *workload) {
  return words_hold(workload->timed_knobs, knobs[knob].name);
}

static bool goes_by_time(const Settings *a, const Settings *b) {
  bool bytes_may_differ = a->rebuilds != b->rebuilds && settings_source(a);
  EACH_KNOB (knob) {
    if (settings_is(a, knob, settings_get(b, knob))) continue;
    if (knob_changes_problem(knob)) return false;
    bytes_may_differ |= knob_changes_bytes(knob, settings_workload(a));
  }
  return bytes_may_differ;
}

Comparison compare_trials(Contender trial, Contender reference) {
  double by_headline = rates_speedup(settings_workload(trial.asked), trial.rates, reference.rates),
         by_time = (reference.rates->step_seconds / reference.elements) /
                   (trial.rates->step_seconds / trial.elements),
         noise = rates_noise(trial.rates, reference.rates);
  bool timed = goes_by_time(trial.asked, reference.asked) && fabs(by_time / by_headline - 1) > 0.01;
  double speedup = timed ? by_time : by_headline;
  return (Comparison){.speedup = speedup, .by_time = timed, .clear = !(fabs(speedup - 1) <= noise)};
}
