// Which settings are worth trying, and in what order. Each builds on the best so far.
#include "engine/studies/tune/tuning.h"

#include <math.h>

// A run is stopped at so many times the best one's time, or that of a run with twice its threads.
static const double clear_loss = 1.5, worse_than_linear = 2.4;
// For the sake of the plot, fewer threads are tried until they are so many times slower, or it has
// enough points.
static const double plotted_loss = 2.2;
enum { PLOTTED_POINTS = 4 };
// After so many runs, the count of threads is refined no further.
enum { ENOUGH_RUNS = 16 };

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

// After a small gain, both run once more.
static void contest(Tuning *tuning, Candidate *challenger) {
  Candidate *leader = tuning->leader;
  double gain = candidate_gain(tuning, challenger, leader);
  if (gain > LEAST_GAIN && gain < SURE_GAIN && tuning_has_time(tuning)) {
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
  if (!program_can_start(search->program, &settings, &(Error){""}) || !tuning_has_time(tuning))
    return NULL;
  Candidate *candidate = tuning_candidate(tuning, &settings);
  if (!candidate_is_untried(candidate)) return candidate;
  candidate_run(tuning, candidate, WATCH_THREADS, tuning_patience(tuning, seconds));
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

void tuning_try_what_may_help(Tuning *tuning) {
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
