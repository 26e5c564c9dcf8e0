// The course of a tuning: the command as given, the settings, and then fresh runs of the leader in
// turn with the first.
#include "engine/studies/tune/tuning.h"

#include <math.h>

// A setting that was named gets no more rounds if it is so many times slower.
static const double hopeless_loss = 1.3;
// The first run fills the file cache, and is not counted unless it takes this share of the budget.
static const double dear_share = 1.0 / 30;

// Whoever names a setting wants its figure, even if that is a poor one.
static void try_first_round(Tuning *tuning) {
  const Sweep *sweep = tuning->sweep;
  for (int i = 0; i < sweep->combinations && tuning_has_time(tuning); i++) {
    Settings settings = sweep_combination(sweep, i);
    Error error;
    if (!program_can_start(tuning->program, &settings, &error)) {
      notes_add(&tuning->notes, text("Not tried: %s.", error.text + 2));
      continue;
    }
    Candidate *candidate = tuning_candidate(tuning, &settings);
    if (!candidate_is_untried(candidate)) {
      if (!settings_equal(&settings, &candidate->settings))
        notes_add(&tuning->notes,
                  text("Here, %s is the same as %s.", program_label(&settings).s,
                       candidate == *tuning->list ? "the command as given"
                                                  : program_label(&candidate->settings).s));
      continue;
    }
    double fewer = (double)tuning->program->cores / candidate_size(tuning, candidate);
    candidate_run(tuning, candidate, WATCH_THREADS,
                  tuning_patience(tuning, fmax(1.5 * fewer, 3) * candidate_seconds(*tuning->list)));
    tuning->leader = tuning_fastest(tuning);
  }
}

static void try_what_was_named(Tuning *tuning) {
  try_first_round(tuning);
  for (int round = 1; round < tuning->sweep->rounds; round++)
    for (int i = 0; i < tuning->count; i++) {
      if (candidate_gain(tuning, tuning->leader, tuning->list[i]) < hopeless_loss &&
          tuning_has_time(tuning))
        candidate_run(tuning, tuning->list[i], WATCH_NOTHING, INFINITY);
      tuning->leader = tuning_fastest(tuning);
    }
}

static bool is_in_doubt(const Tuning *tuning) {
  TuningVerdict verdict = tuning_verdict(tuning);
  return verdict.best != tuning->leader && verdict.lead > fmax(LEAST_GAIN - 1, verdict.noise / 6);
}

// False if there is no more time for it.
static bool run_afresh(Tuning *tuning, Candidate *candidate) {
  return candidate->fate != FATE_TIMED || candidate_run(tuning, candidate, WATCH_NOTHING, INFINITY);
}

// The runs that made a leader were partly luck, so they cannot also confirm it. The order changes
// in each round, so that a drift of the machine favours neither.
static void confirm(Tuning *tuning) {
  Candidate *given = *tuning->list, *leader = tuning->leader,
            *smallest = tuning_smallest(tuning, leader, 1);
  int rounds = tuning->sweep->rounds;
  for (int round = 0;
       round < rounds || (tuning->more_rounds && round < 3 * rounds && is_in_doubt(tuning));
       round++) {
    if (!run_afresh(tuning, round % 2 ? given : leader) ||
        (leader != given && !run_afresh(tuning, round % 2 ? leader : given)))
      return;
    if (leader->fate != FATE_TIMED) {
      tuning->leader = tuning_fastest(tuning);
      confirm(tuning);
      return;
    }
    double needed = (rounds - 1 - round) * (candidate_seconds(given) + candidate_seconds(leader));
    if (smallest != leader && smallest != given && round < MIN(rounds, 2) &&
        tuning->spent + needed + candidate_seconds(smallest) < tuning->budget)
      run_afresh(tuning, smallest);
  }
}

// False if there is nothing to compare with.
static bool time_as_given(Tuning *tuning) {
  Candidate *given = tuning->leader = tuning_candidate(tuning, &tuning->sweep->base);
  return candidate_run(tuning, given, tuning->sweep->axis_count ? WATCH_THREADS : WATCH_INSIDE,
                       INFINITY);
}

static void try_settings(Tuning *tuning) {
  (tuning->sweep->axis_count ? try_what_was_named : tuning_try_what_may_help)(tuning);
}

// Each run takes as long as any other, and does what it is told.
static bool pretend(void *first, const RunOrder *order, RunResult *result) {
  *result = *(const RunResult *)first;
  result->spent = 0;
  if (order->watch != WATCH_INSIDE) result->seen.lasting = false;
  return true;
}

static Tuning rehearse(const Tuning *tuning, RunResult *first) {
  Tuning rehearsal = {tuning->program, tuning->sweep, INFINITY, .run = pretend, .context = first};
  time_as_given(&rehearsal);
  try_settings(&rehearsal);
  return rehearsal;
}

void tuning_plan(Tuning *tuning) {
  RunResult anything = {.seconds = 1, .figure = NAN, .hints = {true, true, false, true, true}};
  Tuning rehearsal = rehearse(tuning, &anything);
  tuning->list = rehearsal.list;
  tuning->count = rehearsal.count;
  for (int i = 0; i < rehearsal.notes.count; i++)
    notes_add(&tuning->notes, rehearsal.notes.lines[i]);
  tuning->expected_runs = rehearsal.runs + 1 + 2 * tuning->sweep->rounds;
  for (int i = 0; i < tuning->count; i++) timings_clear(&tuning->list[i]->searched);
}

void tuning_search(Tuning *tuning) {
  if (!time_as_given(tuning)) return;
  Candidate *given = *tuning->list;
  Tuning rehearsal = rehearse(tuning, &tuning->first);
  tuning->expected_runs = rehearsal.runs + 1 + 2 * tuning->sweep->rounds;
  tuning_free(&rehearsal);
  Timings *timings = &given->searched;
  if (*timings->seconds < dear_share * tuning->budget &&
      candidate_run(tuning, given, WATCH_NOTHING, INFINITY)) {
    *timings->seconds = timings->seconds[--timings->count];
    *timings->measures = timings->measures[timings->count];
  }
  try_settings(tuning);
  if (tuning->state != TUNING_SEARCHING) return;
  tuning->state = TUNING_CONFIRMING;
  confirm(tuning);
  if (tuning->state == TUNING_CONFIRMING) tuning->state = TUNING_COMPLETE;
}
