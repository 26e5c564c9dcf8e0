#include "tui/panels/journal.h"

#include "engine/plan/program/knobs.h"

#include <math.h>
#include <string.h>

static const double moment_seconds = 0.35;

// Returns the place for one more, dropping the oldest if need be.
static void *append(void *items, int *count, int most, size_t size) {
  if (*count == most) memmove(items, (char *)items + size, (size_t)-- * count * size);
  return memset((char *)items + (size_t)(*count)++ * size, 0, size);
}

static bool differs(KnobId knob, const Trial *trial, const Trial *other) {
  return !settings_is(&other->settings, knob, settings_get(&trial->settings, knob));
}

static int key_between(const Trial *previous, const Trial *trial) {
  bool of_program = settings_are_of_program(&trial->settings);
  EACH_KNOB (knob)
    if (differs(knob, trial, previous) && !(of_program && knob == KNOB_WORKLOAD))
      return knobs[knob].key ? knobs[knob].key : 'o';
  return previous->settings.rebuilds != trial->settings.rebuilds ? 'r' : '\0';
}

Text journal_difference(const Trial *trial, const Trial *other, KnobName *name) {
  bool of_program = settings_are_of_program(&trial->settings);
  Text said = {""};
  EACH_FLAG_KNOB (knob) {
    // A CPU list, or a workload's own knob, can change the count without a word.
    bool counts = knob == KNOB_THREADS && !of_program && trial->threads != other->threads;
    if (!counts && !differs(knob, trial, other)) continue;
    const char *value =
        knob == KNOB_THREADS ? trial->threads_used : settings_get(&trial->settings, knob);
    text_join(&said, ", ",
              text("%s %s", name(knob).s, knobs[knob].path ? basename(value) : value).s);
  }
  if (!*said.s && other->settings.rebuilds != trial->settings.rebuilds)
    return text("%s %lld", of_program ? "run" : "build", (long long)trial->settings.rebuilds + 1);
  return said;
}

// Returns the key to mark the history with, if this begins a trial.
static int add_to_trials(Journal *journal, Snapshot *snapshot) {
  Trial *last = journal->trial_count ? &journal->trials[journal->trial_count - 1] : NULL;
  bool fresh = !last || !settings_equal(&last->settings, &snapshot->asked);
  if (fresh) {
    Trial trial = {.settings = snapshot->asked,
                   .threads = snapshot->thread_count,
                   .threads_used = settings_get(&snapshot->resolved, KNOB_THREADS),
                   .inert_knobs = snapshot->inert_knobs,
                   .swept = journal->sweeping};
    trial.key = last ? key_between(last, &trial) : '\0';
    if (journal->trial_count == KEPT_TRIALS) snapshot_free(journal->trials->result);
    last = memcpy(append(journal->trials, &journal->trial_count, KEPT_TRIALS, sizeof trial), &trial,
                  sizeof trial);
  }
  bool is_baseline = !fresh && journal->has_baseline && journal->baseline.number == last->number;
  last->number = snapshot->trial;
  last->rates = snapshot->rates;
  last->elements = snapshot_elements(snapshot);
  snapshot_free(last->result);
  last->result = snapshot_hold(snapshot);
  if (is_baseline) journal->baseline = *last; // it settles with its trial
  return fresh ? last->key : '\0';
}

static double busy_cpus(const Machine *machine, const Snapshot *snapshot) {
  if (snapshot->phase == PHASE_WATCHING) return snapshot_cpus_used(snapshot);
  double busy = NAN;
  for (int i = 0; i < machine->cpu_count; i++)
    if (!isnan(snapshot->cpus[i].busy)) busy = fmax(busy, 0) + snapshot->cpus[i].busy;
  return busy;
}

// A result that later fails its check is withdrawn.
static void withdraw(Journal *journal, unsigned trial) {
  if (journal->trial_count && journal->trials[journal->trial_count - 1].number == trial)
    snapshot_free(journal->trials[--journal->trial_count].result);
  while (journal->moment_count && journal->moments[journal->moment_count - 1].trial == trial)
    journal->moment_count--;
  if (journal->baseline.number == trial) journal->has_baseline = false;
}

void journal_clear(Journal *journal) {
  for (int i = 0; i < journal->trial_count; i++) snapshot_free(journal->trials[i].result);
  *journal = (Journal){0};
}

void journal_add(Journal *journal, const Machine *machine, Snapshot *snapshot) {
  if (snapshot->phase == PHASE_FAILED) withdraw(journal, snapshot->trial);
  double busy = busy_cpus(machine, snapshot);
  bool timed = (snapshot->phase == PHASE_RUNNING || snapshot->phase == PHASE_PLANNED ||
                snapshot->phase == PHASE_WATCHING) &&
               rates_known(&snapshot->latest);
  if (!timed && settings_are_of_program(&snapshot->asked)) return;
  if (!timed &&
      ((snapshot->phase != PHASE_IDLE && snapshot->phase != PHASE_WATCHING) || isnan(busy)))
    return;
  if (timed && !journal->trial_count) journal->moment_count = 0; // the idle load gives way
  int mark = timed ? add_to_trials(journal, snapshot) : '\0';
  Moment *moment = journal->moment_count ? &journal->moments[journal->moment_count - 1] : NULL;
  if (!moment || moment->trial != snapshot->trial ||
      snapshot->time - moment->began > moment_seconds) {
    moment = append(journal->moments, &journal->moment_count, KEPT_MOMENTS, sizeof *moment);
    *moment = (Moment){.began = snapshot->time,
                       .metric = settings_workload(&snapshot->asked)->metric,
                       .trial = snapshot->trial,
                       .mark = mark};
  }
  moment->samples++;
  moment->rates.gbs += (snapshot->latest.gbs - moment->rates.gbs) / moment->samples;
  moment->rates.gflops += (snapshot->latest.gflops - moment->rates.gflops) / moment->samples;
  moment->rates.own += (snapshot->latest.own - moment->rates.own) / moment->samples;
  moment->busy_cpus = busy;
}

bool journal_take_baseline(Journal *journal) {
  if (journal->trial_count) journal->baseline = journal->trials[journal->trial_count - 1];
  return journal->has_baseline = journal->trial_count;
}

const Trial *journal_reference(const Journal *journal, const Trial *trial) {
  const Workload *workload = settings_workload(&trial->settings);
  if (journal->has_baseline && settings_workload(&journal->baseline.settings) == workload)
    return &journal->baseline;
  while (trial > journal->trials && settings_workload(&trial[-1].settings) == workload)
    if (!(--trial)->swept || trial == journal->trials) return trial;
  return NULL;
}

static bool is_as_default(KnobId knob, const Trial *trial) {
  return settings_is_default(&trial->settings, knob) ||
         words_hold(trial->inert_knobs, knobs[knob].name);
}

// Then any difference in the rates is the machine's drift.
static bool is_same_in_effect(const Trial *trial, const Trial *reference) {
  EACH_KNOB (knob)
    if (differs(knob, trial, reference) &&
        !(is_as_default(knob, trial) && is_as_default(knob, reference)))
      return false;
  return trial->settings.rebuilds == reference->settings.rebuilds;
}

Comparison journal_compare(const Trial *trial, const Trial *reference) {
  Comparison comparison =
      compare_trials((Contender){&trial->settings, &trial->rates, trial->elements},
                     (Contender){&reference->settings, &reference->rates, reference->elements});
  comparison.clear &= !is_same_in_effect(trial, reference);
  return comparison;
}

double journal_ratio(const Trial *trial, const Trial *reference) {
  Comparison comparison = journal_compare(trial, reference);
  return comparison.by_time ? comparison.speedup : trial_rate(trial) / trial_rate(reference);
}

// From here on, a change is told as a factor.
static const double large_change = 1.45;

Text journal_change(const Trial *trial, const Trial *reference) {
  double ratio = journal_ratio(trial, reference), factor = fmax(ratio, 1 / ratio);
  if (!journal_compare(trial, reference).clear)
    return text("%s", is_same_in_effect(trial, reference) ? "same" : "≈");
  if (factor < large_change) return text("%+ld%%", lround(100 * (ratio - 1)));
  return text("%s%.*f", ratio > 1 ? "×" : "÷", factor < 9.95, factor);
}

Text journal_change_in_words(const Trial *trial, const Trial *reference) {
  Comparison comparison = journal_compare(trial, reference);
  double speedup = comparison.speedup, factor = fmax(speedup, 1 / speedup);
  if (is_same_in_effect(trial, reference)) return text("no real change");
  if (!comparison.clear) return text("no clear change");
  Text amount = factor < large_change ? percent_text(fabs(speedup - 1))
                                      : text("%.*f times", factor < 9.95, factor);
  bool is_speed = !settings_are_of_program(&trial->settings) ||
                  settings_workload(&trial->settings) != &program_workloads[BY_EFFICIENCY];
  return text("%s %s%s", amount.s,
              speedup > 1 ? (is_speed ? "faster" : "higher") : (is_speed ? "slower" : "lower"),
              comparison.by_time ? " by time" : "");
}
