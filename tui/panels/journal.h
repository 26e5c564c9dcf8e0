// What earlier snapshots showed: the rate over time, and the result of each trial.
#pragma once

#include "engine/snapshot/comparison.h"

enum { KEPT_MOMENTS = 512, KEPT_TRIALS = 64 };

typedef struct {
  double began;
  int samples;
  const Metric *metric; // of the workload that ran
  Rates rates;          // means
  double busy_cpus;
  unsigned trial;
  int mark; // the key that began its trial, on a trial's first moment
} Moment;

typedef struct {
  unsigned number;
  Settings settings;
  Rates rates;
  double elements;
  int threads;
  const char *threads_used; // what the knob came to
  const char *inert_knobs;  // see Plan
  int key;                  // that began it
  bool swept;
  Snapshot *result; // its latest, which the journal holds
} Trial;

// The oldest come first.
typedef struct {
  Moment moments[KEPT_MOMENTS];
  Trial trials[KEPT_TRIALS];
  int moment_count, trial_count;
  bool sweeping; // the trials that are added now belong to a sweep
  bool has_baseline;
  Trial baseline;
} Journal;

void journal_add(Journal *journal, const Machine *machine, Snapshot *snapshot);
void journal_clear(Journal *journal);
// False if nothing has been measured.
bool journal_take_baseline(Journal *journal);
// What a trial is compared with: the baseline, or else the last trial before it that was no part of
// a sweep, if of the same workload.
const Trial *journal_reference(const Journal *journal, const Trial *trial);
Comparison journal_compare(const Trial *trial, const Trial *reference);
// Of their headline figures, or of their speeds where those are compared by time.
double journal_ratio(const Trial *trial, const Trial *reference);
// "×8.0", "÷7.8", "+9%", "≈", or "same" if no knob that differs can change anything here.
Text journal_change(const Trial *trial, const Trial *reference);
// "7.8 times slower"
Text journal_change_in_words(const Trial *trial, const Trial *reference);
typedef Text KnobName(KnobId knob);
// "pin numa, threads 2": the trial's values where the other has others.
Text journal_difference(const Trial *trial, const Trial *other, KnobName *name);

static inline double trial_rate(const Trial *trial) {
  return headline_rate(settings_workload(&trial->settings), &trial->rates);
}
