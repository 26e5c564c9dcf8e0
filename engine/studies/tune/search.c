// Which settings are tried, and in what order. Each builds on the best so far, and gets one run.
// Only the winner is then run again, in turn with the command as given.
#include "engine/studies/tune/tuning.h"

#include <math.h>

// A run is stopped at so many times the best one's time, or that of a run with twice its threads.
static const double clear_loss = 1.5, worse_than_linear = 2.4, grace_seconds = 0.2;
// A setting that was named gets no more rounds if it is so many times slower.
static const double hopeless_loss = 1.3;
// For the sake of the plot, fewer threads are tried until they are so many times slower, or it has
// enough points.
static const double plotted_loss = 2.2;
enum { PLOTTED_POINTS = 4 };
// After so many runs, the count of threads is refined no further.
enum { ENOUGH_RUNS = 16 };
// The first run fills the file cache, and is not counted unless it takes this share of the budget.
static const double dear_share = 1.0 / 30;

typedef struct {
  Tuning *tuning;
  UserProgram *program;
  Hints hints;
  bool threads_vary, ranks_vary; // until a run shows that they do not
} Search;

static Settings with(Settings settings, KnobId knob, const char *value) {
  settings_put(&settings, knob, value);
  return settings;
}

// The time says little where the program's own figure counts.
static double patience(const Tuning *tuning, double seconds) {
  return (tuning->metric ? 2 * fmax(seconds, candidate_seconds(*tuning->list)) : seconds) +
         grace_seconds;
}

// The end of the budget is kept for the fresh runs.
static bool has_time_to_try(Tuning *tuning) {
  double best = candidate_seconds(tuning->leader),
         kept = fmin(tuning->sweep->rounds * 1.1 * (candidate_seconds(*tuning->list) + best),
                     tuning->budget / 2);
  bool fits = tuning->spent + best + kept <= tuning->budget;
  tuning->out_of_time |= !fits;
  return fits && tuning->state == TUNING_SEARCHING;
}

// After a small gain, both run once more.
static void contest(Tuning *tuning, Candidate *challenger) {
  Candidate *leader = tuning->leader;
  double gain = candidate_gain(tuning, challenger, leader);
  if (gain > LEAST_GAIN && gain < SURE_GAIN && has_time_to_try(tuning)) {
    if (candidate_runs(leader) == 1) candidate_run(tuning, leader, WATCH_NOTHING, INFINITY);
    candidate_run(tuning, challenger, WATCH_NOTHING, INFINITY);
  }
  if (leader->fate != FATE_TIMED)
    tuning->leader = tuning_fastest(tuning);
  else if (candidate_gain(tuning, challenger, leader) > LEAST_GAIN)
    tuning->leader = challenger;
}

// NULL if it cannot be tried.
static Candidate *try_within(Search *search, Settings settings, double seconds) {
  Tuning *tuning = search->tuning;
  const Settings *fixed = &tuning->sweep->base;
  EACH_FLAG_KNOB (knob)
    if (!settings_is_default(fixed, knob)) settings_put(&settings, knob, settings_get(fixed, knob));
  if (!program_can_start(search->program, &settings, &(Error){""}) || !has_time_to_try(tuning))
    return NULL;
  Candidate *candidate = tuning_candidate(tuning, &settings);
  if (!candidate_is_untried(candidate)) return candidate;
  candidate_run(tuning, candidate, WATCH_THREADS, patience(tuning, seconds));
  if (candidate->effect == EFFECT_OTHER_COUNT)
    *(candidate->shape.threads != search->program->given.threads ? &search->threads_vary
                                                                 : &search->ranks_vary) = false;
  contest(tuning, candidate);
  return candidate;
}

static Candidate *try(Search *search, Settings settings) {
  return try_within(search, settings, clear_loss * candidate_seconds(search->tuning->leader));
}

static Settings with_shape(const Search *search, Settings settings, Shape shape) {
  Shape given = search->program->given;
  settings_put(&settings, KNOB_RANKS, search->ranks_vary ? text("%d", shape.ranks).s : AS_GIVEN);
  settings_put(&settings, KNOB_THREADS,
               search->threads_vary && (shape.threads != given.threads || search->ranks_vary)
                   ? text("%d", shape.threads).s
                   : AS_GIVEN);
  if (shape.threads == 1) settings_put(&settings, KNOB_WAIT, AS_GIVEN);
  // Pinned, the one thread of each copy of the line would take the same CPU.
  if (!search->program->launcher && shape.threads == 1) settings_put(&settings, KNOB_PIN, AS_GIVEN);
  return settings;
}

// With about so many threads on a node: first by the threads of each rank, then by the ranks.
static Settings with_size(const Search *search, Settings settings, int size) {
  const UserProgram *program = search->program;
  Shape shape = program_shape(program, &settings);
  int local = shape_local_ranks(program, shape);
  shape.threads = search->threads_vary ? MAX(size / local, 1) : program->given.threads;
  if (search->ranks_vary && (!search->threads_vary || size < local))
    shape.ranks = MAX(size / MAX(shape.threads, 1), 1) * program->nodes;
  return with_shape(search, settings, shape);
}

// Under a launcher the line must say how to bind, since its default suits only the given counts.
static const char *usual_pin(const Search *search) {
  const UserProgram *program = search->program;
  if (!program->launcher) return program->may_pin && program->given.ranks == 1 ? "numa" : AS_GIVEN;
  return program->may_pin && !program->confined ? "numa" : "none";
}

// One that was stopped, or has failed, is worse than any that was timed.
static Candidate *better(const Tuning *tuning, Candidate *a, Candidate *b) {
  if (!a || a->fate == FATE_NO_EFFECT || a->fate == FATE_FAILED) return b ? b : a;
  if (!b || b->fate != FATE_TIMED) return a;
  return a->fate != FATE_TIMED || candidate_gain(tuning, b, a) > LEAST_GAIN ? b : a;
}

// A rank for each NUMA domain, core, last-level cache, socket and node.
static Candidate *try_splits(Search *search, Settings base) {
  static const Level levels[] = {LEVEL_DOMAIN, LEVEL_CORE, LEVEL_LLC, LEVEL_PACKAGE};
  const UserProgram *program = search->program;
  Candidate *best = NULL;
  for (int i = 0; i <= COUNT_OF(levels) && search->ranks_vary && search->threads_vary; i++) {
    int ranks =
        i == COUNT_OF(levels)
            ? 1
            : MIN(machine_groups_in(program->machine, &program->cpus, levels[i]), program->cores);
    Shape shape = {ranks * program->nodes, program->cores / ranks};
    best = better(search->tuning, best, try(search, with_shape(search, base, shape)));
  }
  return best;
}

// Returns the best way to use all the cores, even if fewer are faster; or the leader.
static Candidate *try_all_cores(Search *search) {
  Tuning *tuning = search->tuning;
  Settings pinned = with(tuning->leader->settings, KNOB_PIN, usual_pin(search));
  Candidate *before = tuning->leader, *full = try_splits(search, pinned);
  for (int tries = 0; tries < 2 && (!full || full->effect == EFFECT_OTHER_COUNT); tries++)
    full = try(search, with_size(search, pinned, search->program->cores));
  bool is_full = candidate_size(tuning, before) == search->program->cores,
       pins_hurt = !full || full->effect == EFFECT_OTHER_CPUS ||
                   (search->hints.is_crowded && full != tuning->leader) ||
                   (is_full && !(candidate_gain(tuning, before, full) < SURE_GAIN));
  if (pins_hurt && !search->program->launcher)
    full = try(search, with_size(search, before->settings, search->program->cores));
  return full && (full->fate == FATE_TIMED || full->fate == FATE_STOPPED) ? full : tuning->leader;
}

// Tries it on all the cores, where it matters most, and keeps it there if it helps.
static void try_change(Search *search, Candidate **full, KnobId knob, const char *value) {
  Tuning *tuning = search->tuning;
  // Where all cores are much too many, they would hide its effect.
  bool may_show = knob == KNOB_TOUCH || knob == KNOB_WAIT || (*full)->fate == FATE_TIMED;
  if (may_show) *full = better(tuning, *full, try(search, with((*full)->settings, knob, value)));
  if (knob != KNOB_TOUCH && candidate_size(tuning, tuning->leader) > (knob == KNOB_WAIT) &&
      !(candidate_gain(tuning, tuning->leader, *full) < SURE_GAIN))
    try(search, with(tuning->leader->settings, knob, value));
}

// Halves the threads until that has clearly become slower.
static void try_fewer(Search *search, const Candidate *full) {
  Tuning *tuning = search->tuning;
  const Candidate *last = full;
  for (int size = candidate_size(tuning, full) / 2, points = 2;
       size >= 1 && (search->threads_vary || search->ranks_vary); size /= 2, points++) {
    double enough = points < PLOTTED_POINTS ? plotted_loss : NEARLY_AS_FAST;
    double seconds = fmax(clear_loss * candidate_seconds(tuning->leader),
                          worse_than_linear * candidate_seconds(last));
    const Candidate *next = try_within(search, with_size(search, full->settings, size), seconds);
    if (!next) return;
    if (last->fate == FATE_TIMED &&
        (next->fate == FATE_STOPPED || (candidate_gain(tuning, tuning->leader, next) > enough &&
                                        candidate_gain(tuning, last, next) > 1)))
      return;
    last = next;
  }
}

static void try_other_pins(Search *search) {
  Tuning *tuning = search->tuning;
  const UserProgram *program = search->program;
  const Machine *machine = program->machine;
  int size = candidate_size(tuning, tuning->leader),
      on_a_cache = program->cores / machine_groups_in(machine, &program->cpus, LEVEL_LLC);
  bool has_smt = program->most_busy > program->cores;
  if (size > 1 && size < program->cores)
    try(search, with(tuning->leader->settings, KNOB_PIN, "cores"));
  // Threads that contend may do well as long as they share a cache.
  if (size < program->cores && on_a_cache < program->cores)
    try(search, with_size(search, with(tuning->leader->settings, KNOB_PIN, "cores"), on_a_cache));
  if (size > 1 && 2 * size <= program->cores && has_smt)
    try(search, with(tuning->leader->settings, KNOB_PIN, "compact"));
  if (2 * size > program->cores && has_smt && search->threads_vary)
    try(search, with_size(search, with(tuning->leader->settings, KNOB_PIN, usual_pin(search)),
                          program->most_busy));
  if (search->hints.is_crowded && (program->launcher || tuning->first.seen.pinned))
    try(search, with(tuning->leader->settings, KNOB_PIN, "none"));
}

// The best count may lie between two that were tried, or have moved with the pinning.
static void try_neighbours(Search *search) {
  static const double factors[] = {0.5, 2, 0.75, 1.5};
  Tuning *tuning = search->tuning;
  for (int i = 0; i < COUNT_OF(factors) && tuning->runs < ENOUGH_RUNS; i++) {
    const Candidate *leader = tuning->leader;
    int size = candidate_size(tuning, leader), next = (int)(size * factors[i]);
    bool packed = settings_is(&leader->settings, KNOB_PIN, "cores"), is_near = i >= 2;
    if (size >= search->program->cores || next < 1 || next > search->program->cores ||
        leader == *tuning->list || (is_near ? size < 4 : !packed))
      continue;
    try(search, with_size(search, leader->settings, next));
    if (!is_near && tuning->leader != leader) i--; // further that way
  }
}

static void try_what_may_help(Tuning *tuning) {
  UserProgram *program = tuning->program;
  const Settings *fixed = &tuning->sweep->base;
  Hints hints = tuning->first.hints;
  Search search = {tuning, program, hints,
                   .threads_vary = settings_is_default(fixed, KNOB_THREADS) &&
                                   (!program_has_ranks(program) || program_has_threads(program)),
                   .ranks_vary =
                       settings_is_default(fixed, KNOB_RANKS) && program_has_ranks(program)};
  if (hints.reallocates) try(&search, with(tuning->leader->settings, KNOB_MALLOC, "keep"));
  // Before any pinning, which would hold a thread that wakes on a CPU that is taken.
  if (hints.is_crowded && program->given.threads != 1 && program_has_openmp(program))
    try(&search, with(tuning->leader->settings, KNOB_WAIT, "passive"));
  Candidate *full = try_all_cores(&search);
  int domains = machine_groups_in(program->machine, &program->cpus, LEVEL_DOMAIN);
  bool is_team = full->shape.threads != 1,
       may_wait = is_team && program_has_openmp(program) && !hints.is_crowded;
  if (hints.uses_memory && is_team && domains > shape_local_ranks(program, full->shape))
    try_change(&search, &full, KNOB_TOUCH, "interleave");
  if (hints.uses_memory) try_change(&search, &full, KNOB_PAGES, "huge");
  if (may_wait && hints.spins) try_change(&search, &full, KNOB_WAIT, "passive");
  if (may_wait && hints.sleeps) try_change(&search, &full, KNOB_WAIT, "active");
  try_fewer(&search, full);
  try_other_pins(&search);
  try_neighbours(&search);
}

// Whoever names a setting wants its figure, even if that is a poor one.
static void try_first_round(Tuning *tuning) {
  const Sweep *sweep = tuning->sweep;
  for (int i = 0; i < sweep->combinations && has_time_to_try(tuning); i++) {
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
                  patience(tuning, clear_loss * fmax(fewer, 2) * candidate_seconds(*tuning->list)));
    tuning->leader = tuning_fastest(tuning);
  }
}

static void try_what_was_named(Tuning *tuning) {
  try_first_round(tuning);
  for (int round = 1; round < tuning->sweep->rounds; round++)
    for (int i = 0; i < tuning->count; i++) {
      if (candidate_gain(tuning, tuning->leader, tuning->list[i]) < hopeless_loss &&
          has_time_to_try(tuning))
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
  (tuning->sweep->axis_count ? try_what_was_named : try_what_may_help)(tuning);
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
