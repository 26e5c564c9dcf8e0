// The settings that are tried, and what each run makes of them.
#include "engine/studies/tune/tuning.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// A run that takes less than this is the start of a process, and little else.
static const double instant_seconds = 0.1;
// Any run may be held up for so long.
static const double grace_seconds = 1;

void timings_clear(Timings *timings) {
  free(timings->seconds);
  free(timings->measures);
  *timings = (Timings){0};
}

void tuning_free(Tuning *tuning) {
  for (int i = 0; i < tuning->count; i++) {
    timings_clear(&tuning->list[i]->searched);
    timings_clear(&tuning->list[i]->fresh);
    free(tuning->list[i]);
  }
  free(tuning->list);
}

static IdSet held_cpus(const Tuning *tuning, const Candidate *candidate) {
  const UserProgram *program = tuning->program;
  const Sighting *given = &tuning->first.seen;
  IdSet held = {0};
  if (settings_is_default(&candidate->settings, KNOB_PIN))
    return given->pinned ? given->first_cpus : held;
  CpuOrder order;
  program_pin_order(program, &candidate->settings, candidate->shape, &order);
  for (int i = 0; i < order.count; i++) idset_add(&held, order.ids[i]);
  bool is_one_mask = !program->launcher && !program_has_openmp(program);
  return is_one_mask && idset_equal(&held, &program->cpus) ? (IdSet){0} : held;
}

static bool is_same(const Tuning *tuning, const Candidate *a, const Candidate *b) {
  const Machine *machine = tuning->program->machine;
  EACH_FLAG_KNOB (knob) {
    bool matters = knob == KNOB_TOUCH   ? machine_usable_nodes(machine) > 1
                   : knob == KNOB_PAGES ? !machine->can.always_huge_pages
                                        : knob == KNOB_WAIT || knob == KNOB_MALLOC;
    if (matters && !settings_is(&a->settings, knob, settings_get(&b->settings, knob))) return false;
  }
  if (a->shape.ranks != b->shape.ranks || a->shape.threads != b->shape.threads) return false;
  if (settings_is(&a->settings, KNOB_PIN, settings_get(&b->settings, KNOB_PIN))) return true;
  // How the command itself pins was seen only with its own counts, and a launcher's masks not at
  // all.
  const UserProgram *program = tuning->program;
  bool has_given_pins = settings_is_default(&a->settings, KNOB_PIN) ||
                        settings_is_default(&b->settings, KNOB_PIN),
       as_seen =
           a->shape.ranks == program->given.ranks && a->shape.threads == program->given.threads;
  if (has_given_pins && (tuning->first.seen.pinned ? !as_seen : program->launcher != NULL))
    return false;
  IdSet a_held = held_cpus(tuning, a), b_held = held_cpus(tuning, b);
  return idset_equal(&a_held, &b_held);
}

Candidate *tuning_candidate(Tuning *tuning, const Settings *settings) {
  Candidate wanted = {*settings, program_shape(tuning->program, settings), .stopped_after = NAN};
  for (int i = 0; i < tuning->count; i++)
    if (is_same(tuning, tuning->list[i], &wanted)) return tuning->list[i];
  tuning->list = reallocate(tuning->list, tuning->count + 1, sizeof(Candidate *));
  Candidate *candidate = tuning->list[tuning->count++] = allocate(1, sizeof *candidate);
  *candidate = wanted;
  return candidate;
}

bool candidate_is_untried(const Candidate *candidate) {
  return !candidate_runs(candidate) && candidate->fate == FATE_TIMED;
}

static double effort_of(const RunResult *run) { return fmax(run->seconds, run->cpu_seconds); }

// The first few letters of a line, which neither its figures nor a plural change.
static Text gist_of(const Text *line) {
  enum { LETTERS = 5 };
  Text gist = {""};
  for (const char *at = line->s; *at && strlen(gist.s) < LETTERS; at++)
    if (isalpha((unsigned char)*at)) text_add(&gist, "%c", *at);
  return gist;
}

// Fewer threads may spin and contend very much less, and each thread or rank may print lines. So
// a real gain must not look like this, however large it is.
static Text sign_of_no_work(const Tuning *tuning, const Candidate *candidate,
                            const RunResult *run) {
  enum { TELLING_LINES = 3 };
  const RunResult *given = &tuning->first;
  if (tuning->metric)
    return run->figure > 0 ? (Text){""} : text("it did no work: its figure was %g", run->figure);
  Text ending = gist_of(&run->last_words), usual_ending = gist_of(&given->last_words);
  bool ends_otherwise = strcmp(ending.s, usual_ending.s) != 0;
  if (!ends_otherwise && run->lines >= MAX(given->lines, TELLING_LINES)) return (Text){""};
  double fewer = fmax(
             (double)candidate_size(tuning, *tuning->list) / candidate_size(tuning, candidate), 1),
         fewer_printers =
             fmax(fewer, (double)(*tuning->list)->shape.ranks / candidate->shape.ranks),
         saving = effort_of(given) / effort_of(run);
  if (saving > 2 * fewer && ends_otherwise)
    return text("it did no work: it ended after %s, and with other output",
                seconds_text(run->seconds).s);
  bool at_once = effort_of(run) < instant_seconds && saving > 10,
       is_short = (saving > 3 * fewer &&
                   2 * fewer_printers * (double)(run->lines + 1) <= (double)given->lines) ||
                  (saving > 20 * fewer * fewer && !given->hints.is_crowded);
  if (at_once || (is_short && !*ending.s))
    return text("it did no work: it ended after %s", seconds_text(run->seconds).s);
  return (Text){""};
}

static Text other_effect(const Tuning *tuning, const Candidate *candidate) {
  const Sighting *seen = &candidate->seen;
  if (candidate->effect == EFFECT_OTHER_COUNT && seen->working == candidate_size(tuning, candidate))
    return text("no effect: the command as given also ran %d busy thread%s", seen->working,
                plural(seen->working));
  if (candidate->effect == EFFECT_OTHER_COUNT)
    return text("no effect: %d thread%s worked, not %d", seen->working, plural(seen->working),
                candidate_size(tuning, candidate));
  return text("no effect: its threads were %s CPU%s %s", seen->pinned ? "pinned to" : "unpinned on",
              plural(idset_count(&seen->cpus)), idset_text(&seen->cpus, 24).s);
}

static void add_timing(const Tuning *tuning, Candidate *candidate, const RunResult *run) {
  Timings *timings = tuning->state == TUNING_SEARCHING ? &candidate->searched : &candidate->fresh;
  timings->seconds = reallocate(timings->seconds, timings->count + 1, sizeof(double));
  timings->measures = reallocate(timings->measures, timings->count + 1, sizeof(double));
  timings->seconds[timings->count] = run->seconds;
  timings->measures[timings->count++] = tuning->metric ? run->figure : run->seconds;
}

static void judge(Tuning *tuning, Candidate *candidate, Watch watch, const RunResult *run) {
  Text trouble = run->end == RUN_DONE ? sign_of_no_work(tuning, candidate, run) : run->trouble;
  if (watch != WATCH_NOTHING) {
    candidate->seen = run->seen;
    candidate->effect =
        candidate == *tuning->list
            ? EFFECT_SEEN
            : effect_of(tuning->program, &candidate->settings, &run->seen, &tuning->first.seen);
  }
  if (run->end == RUN_DONE && !*trouble.s) add_timing(tuning, candidate, run);
  if (run->end == RUN_DONE && !*trouble.s && candidate == *tuning->list) { // it may have been cold
    tuning->first.seconds = run->seconds;
    tuning->first.cpu_seconds = run->cpu_seconds;
  }
  // The figure may be that of a phase which is too short for its threads to be seen.
  if (candidate->effect == EFFECT_OTHER_COUNT && tuning->metric &&
      candidate_gain(tuning, candidate, tuning->leader) > SURE_GAIN)
    candidate->effect = EFFECT_UNSEEN;
  if (run->end == RUN_STOPPED) candidate->stopped_after = run->seconds;
  if (*trouble.s) {
    candidate->fate = FATE_FAILED;
    candidate->remark = trouble;
    if (*run->last_words.s && candidate != *tuning->list)
      text_add(&candidate->remark, ". Last output: %.100s", run->last_words.s);
  } else if (candidate->effect > EFFECT_SEEN) {
    candidate->fate = FATE_NO_EFFECT;
    candidate->remark = other_effect(tuning, candidate);
  } else if (run->end == RUN_STOPPED && !candidate_runs(candidate)) {
    candidate->fate = FATE_STOPPED;
    candidate->remark = text(tuning->out_of_time ? "the budget ran out" : "stopped early");
  }
}

static void learn(Tuning *tuning, const RunResult *run) {
  tuning->first = *run;
  user_program_learn(tuning->program, &run->seen);
  tuning->program->workers_allocate = run->hints.workers_allocate;
  (*tuning->list)->shape = tuning->program->given;
}

double tuning_patience(const Tuning *tuning, double seconds) {
  return (tuning->metric ? 2 * fmax(seconds, candidate_seconds(*tuning->list)) : seconds) +
         grace_seconds;
}

bool tuning_has_time(Tuning *tuning) {
  double best = candidate_seconds(tuning->leader),
         kept = fmin(tuning->sweep->rounds * 1.1 * (candidate_seconds(*tuning->list) + best),
                     tuning->budget / 2);
  bool fits = tuning->spent + best + kept <= tuning->budget;
  tuning->out_of_time |= !fits;
  return fits && tuning->state == TUNING_SEARCHING;
}

bool candidate_run(Tuning *tuning, Candidate *candidate, Watch watch, double limit) {
  double left = tuning->budget - tuning->spent;
  if (tuning->state > TUNING_CONFIRMING) return false;
  if (left <= 0 || left < candidate_seconds(candidate)) {
    tuning->out_of_time = true;
    return false;
  }
  RunResult run = {.figure = NAN};
  bool made =
      tuning->run(tuning->context, &(RunOrder){&candidate->settings, watch, limit, left}, &run);
  tuning->spent += run.spent;
  if (!made) {
    tuning->state = TUNING_INTERRUPTED;
    return false;
  }
  if (!tuning->runs++) learn(tuning, &run);
  bool cut = run.end == RUN_STOPPED && run.seconds < limit;
  tuning->out_of_time |= cut;
  judge(tuning, candidate, watch, &run);
  if (candidate == *tuning->list && candidate->fate != FATE_TIMED)
    tuning->state = TUNING_GIVEN_FAILED;
  if (tuning->tell) tuning->tell(tuning->context, candidate, &run);
  return !cut && tuning->state <= TUNING_CONFIRMING;
}
