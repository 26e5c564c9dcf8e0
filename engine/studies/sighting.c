#include "engine/studies/sighting.h"

#include "engine/launch/runtimes.h"

#include <math.h>
#include <stdlib.h>

// A thread works if it asks for this share of what the busiest does, and that for this of a CPU.
static const double least_share = 0.25, least_demand = 0.1;

// The first looks come too soon for shares of time.
static double demand_of(const ThreadView *thread) {
  return isnan(thread->running) ? thread->runnable : thread->running + fmax(thread->waiting, 0);
}

static bool is_of_program(const ProcessView *process) {
  return process->target && !launcher_with_command(process->name) &&
         !launcher_with_daemon(process->name);
}

static void add_libraries(Sighting *sighting, const ProcessView *process) {
  if (process->libraries && !sighting->libraries) sighting->libraries = "";
  Text library;
  for (const char *list = process->libraries; words_next(&list, &library);)
    if (!words_hold(sighting->libraries, library.s))
      sighting->libraries = words_with(sighting->libraries, library.s);
}

static void add_process(Sighting *sighting, const Machine *machine, const Snapshot *look,
                        const ProcessView *process, double enough) {
  int before = sighting->working;
  EACH_THREAD (thread, look, process) {
    if (demand_of(thread) < enough) continue;
    sighting->working++;
    sighting->lasting |= !isnan(thread->running);
    sighting->pinned &= machine_groups_in(machine, &thread->allowed, LEVEL_CORE) == 1;
    idset_unite(&sighting->cpus, &thread->allowed);
    idset_add(&sighting->first_cpus, idset_next(&thread->allowed, -1));
  }
  sighting->existing += process->thread_count;
  sighting->processes += sighting->working > before;
  add_libraries(sighting, process);
  const Launcher *launcher = launcher_of(process->environment);
  if (!launcher || sighting->working == before) return;
  sighting->launcher = launcher;
  sighting->ranks = environment_number(process->environment, launcher->ranks);
  sighting->local_ranks = launcher_local_ranks(process->environment);
}

static Sighting sighting_of(const Machine *machine, const Snapshot *look, const char *libraries) {
  double busiest = 0;
  for (const ThreadView *thread = look->threads; thread < look->threads + look->thread_count;
       thread++)
    if (is_of_program(process_of(look, thread))) busiest = fmax(busiest, demand_of(thread));
  Sighting sighting = {.pinned = true, .libraries = libraries};
  EACH_PROCESS (process, look)
    if (is_of_program(process))
      add_process(&sighting, machine, look, process, fmax(least_share * busiest, least_demand));
  sighting.pinned &= sighting.working > 0;
  return sighting;
}

// The telling one is of the stretch of the run that has many threads for long: not of a serial
// start, and not of a pool that only spins as it is created.
void sightings_add(Sightings *sightings, const Machine *machine, const Snapshot *look) {
  Sighting now = sighting_of(machine, look, sightings->latest.libraries);
  double seconds = sightings->time > 0 ? look->time - sightings->time : 0;
  sightings->time = look->time;
  if (!now.existing) return;
  sightings->telling.existing = now.existing = MAX(now.existing, sightings->telling.existing);
  if (now.working != sightings->latest.working) sightings->latest_weight = 0;
  sightings->latest_weight += seconds * now.working * now.working;
  sightings->latest = now;
  sightings->telling.libraries = now.libraries;
  if (sightings->latest_weight < sightings->telling_weight) return;
  sightings->telling = now;
  sightings->telling_weight = sightings->latest_weight;
}

// What its pool was told or has made counts for more than what was seen to work: that may be a
// serial part, or have a helper among it. 0 if it is not known.
static int given_threads(const UserProgram *program, const Sighting *given) {
  int asked = pool_threads_asked(given->libraries, program->environment),
      cpus = idset_count(&given->cpus);
  if (asked > 0) return asked;
  if (has_counted_pool(given->libraries) && given->processes == 1 && given->working < cpus &&
      given->existing >= cpus && !given->launcher)
    return cpus;
  return given->lasting || given->working > given->processes
             ? (int)divide_up(given->working, given->processes)
             : 0;
}

void user_program_learn(UserProgram *program, const Sighting *given) {
  const Invocation *invocation = &program->invocation;
  program->libraries = given->libraries;
  if (!given->working) return;
  if (program->launcher && given->launcher && given->launcher->count_options &&
      !given->launcher->job == !program->launcher->job && given->local_ranks > 0 &&
      given->ranks > 0) {
    program->launcher = given->launcher;
    program->given.ranks = given->ranks;
    program->ranks_known = true;
    program->nodes = (int)divide_up(given->ranks, given->local_ranks);
  }
  if (!program_has_ranks(program) && !invocation->takes_threads)
    program->given.ranks = given->processes;
  if (!invocation->takes_threads && !program->fixed.threads)
    program->given.threads = given_threads(program, given);
  if (invocation->chooses_cpus && !*openmp_pinning(given->libraries, program->environment).s &&
      idset_meets(&given->cpus, &program->cpus))
    user_program_narrow(program, &given->cpus);
}

// Threads that are short of work may not look busy, but then they are at least there.
static Effect count_effect(const UserProgram *program, Shape shape, const Sighting *seen,
                           const Sighting *given) {
  int asked = shape_size(program, shape), before = shape_size(program, program->given);
  if (program->launcher && seen->ranks > 0 && seen->ranks != shape.ranks) return EFFECT_OTHER_COUNT;
  if (seen->lasting && given->lasting && asked != before && seen->working == given->working &&
      seen->existing == given->existing)
    return EFFECT_OTHER_COUNT;
  if (seen->working == asked && (seen->lasting || asked > 1)) return EFFECT_SEEN;
  if (!shape.threads || !seen->lasting || !given->lasting) return EFFECT_UNSEEN;
  if (asked != before && seen->existing - given->existing == asked - before) return EFFECT_SEEN;
  bool follows = shape.ranks == program->given.ranks
                     ? abs(seen->working - asked) < abs(given->working - asked) ||
                           (seen->working - given->working) * (asked - before) > 0
                     : 2 * seen->working > asked && seen->working < 2 * asked;
  if (follows) return EFFECT_SEEN;
  // With enough threads in being, their parallel part may have come between two looks.
  return seen->working < asked && seen->existing >= asked && seen->existing != given->existing
             ? EFFECT_UNSEEN
             : EFFECT_OTHER_COUNT;
}

static bool is_placed(const UserProgram *program, const Settings *settings, Shape shape,
                      const Sighting *seen) {
  const Machine *machine = program->machine;
  if (settings_is(settings, KNOB_PIN, "none"))
    return !seen->pinned || machine_groups_in(machine, &program->cpus, LEVEL_CORE) == 1;
  CpuOrder order;
  program_pin_order(program, settings, shape, &order);
  IdSet planned = {0};
  for (int i = 0; i < order.count; i++) idset_add(&planned, order.ids[i]);
  if (!program->launcher && !program_has_openmp(program))
    return idset_within(&seen->cpus, &planned);
  if (program_has_openmp(program) && shape.threads > 1 && !seen->pinned) return false;
  if (seen->working != order.count) return true; // those that were missed may be anywhere
  // A launcher or a runtime may choose other cores than ours, as long as they lie alike.
  int domains = machine_groups_in(machine, &seen->cpus, LEVEL_DOMAIN),
      planned_domains = machine_groups_in(machine, &planned, LEVEL_DOMAIN);
  return machine_groups_in(machine, &seen->cpus, LEVEL_CORE) >=
             machine_groups_in(machine, &planned, LEVEL_CORE) &&
         (settings_is(settings, KNOB_PIN, "numa") ? domains >= planned_domains
                                                  : domains <= planned_domains);
}

Effect effect_of(const UserProgram *program, const Settings *settings, const Sighting *seen,
                 const Sighting *given) {
  Shape shape = program_shape(program, settings);
  bool resized = shape.ranks != program->given.ranks || shape.threads != program->given.threads;
  Effect effect = resized ? count_effect(program, shape, seen, given) : EFFECT_SEEN;
  if (effect != EFFECT_SEEN || settings_is_default(settings, KNOB_PIN)) return effect;
  if (is_placed(program, settings, shape, seen) && seen->working) return EFFECT_SEEN;
  return seen->lasting ? EFFECT_OTHER_CPUS : EFFECT_UNSEEN;
}
