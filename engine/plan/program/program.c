#include "engine/plan/program/program.h"

#include "engine/launch/environment.h"
#include "engine/launch/runtimes.h"

#include <string.h>

// The first of two with one name is the one that is found.
static const char *with_own_variables(const Invocation *invocation, const char *environment) {
  TextStream joined;
  text_open(&joined);
  for (int i = invocation->variables.count; i-- > 0;)
    if (!strchr(invocation->variables.list[i], '\n'))
      fprintf(joined.file, "%s\n", invocation->variables.list[i]);
  fputs(environment ? environment : "", joined.file);
  return text_close_interned(&joined);
}

void user_program_narrow(UserProgram *program, const IdSet *cpus) {
  idset_intersect(&program->cpus, cpus);
  program->cores =
      MIN(program->cores, machine_groups_in(program->machine, &program->cpus, LEVEL_CORE));
  program->most_busy = MIN(program->most_busy, idset_count(&program->cpus));
}

// Where the scheduler itself starts the ranks, it chooses their CPUs, and only their number counts.
static bool find_job_room(UserProgram *program, Error *error) {
  int cpus = scheduler_job_cpus(program->environment);
  if (!cpus)
    return fail(error,
                "outside a job, each %s would wait in the queue; start numawhy inside salloc or "
                "sbatch",
                program->launcher->command);
  const Machine *machine = program->machine;
  if (!scheduler_around(program->environment)) // salloc's shell is not on the job's CPUs
    program->cpus = machine_all_cpus(machine);
  program->most_busy = cpus;
  program->cores = MAX(cpus * machine_groups_in(machine, &program->cpus, LEVEL_CORE) /
                           idset_count(&program->cpus),
                       1);
  return true;
}

static void find_own_room(UserProgram *program, const Terms *terms) {
  const Machine *machine = program->machine;
  int cores = program->cores, allowed = plan_auto_threads(machine, NULL);
  double quota = machine->limits.cpu_quota;
  int granted = machine->limits.granted_cpus;
  if (!granted) granted = scheduler_job_cpus(program->environment); // in salloc's shell
  if (granted) allowed = MIN(allowed, granted);
  if (granted) program->most_busy = MIN(program->most_busy, granted);
  if (quota < program->most_busy) program->most_busy = MAX((int)quota, 1);
  if (machine->limits.shared) {
    if (!terms->runs_once)
      program->most_busy = MIN(MAX(allowed, terms->threads_named), program->most_busy);
    allowed = MIN(program->most_busy, cores);
  }
  if (allowed == cores) return;
  program->cores = allowed;
  bool by_quota = quota < allowed + 1;
  program->may_pin = program->confined = !terms->runs_once && (machine->limits.shared || !by_quota);
  program->limit = by_quota ? text("the cgroup has a quota of %.3g CPUs", quota)
                   : machine->limits.shared
                       ? text("other people are on this node")
                       : text("the job was granted only %d CPU%s", granted, plural(granted));
  if (!program->confined) return;
  Machine quiet = *machine;
  quiet.usable = plan_quiet_cpus(machine, terms->load, allowed);
  CpuOrder order;
  pin_order(&quiet, PIN_NUMA, 0, &order);
  program->cpus = (IdSet){0};
  for (int i = 0; i < allowed; i++) idset_add(&program->cpus, order.ids[i]);
}

// Open MPI binds its ranks within the cpuset, whatever mask it was started with.
static void keep_launcher_to_mask(UserProgram *program) {
  if (!program->launcher || !program->machine->limits.masked || program->confined) return;
  program->confined = true;
  program->limit = text("numawhy was started on only those CPUs");
}

int shape_local_ranks(const UserProgram *program, Shape shape) {
  return (int)MAX(divide_up(shape.ranks, MAX(program->nodes, 1)), 1);
}

// A placeholder needs a number even in the command as given.
static void assume_shape(UserProgram *program) {
  const Invocation *invocation = &program->invocation;
  int threads = MAX(environment_number(program->environment, "OMP_NUM_THREADS"), 0);
  Shape *given = &program->given;
  *given = program->fixed;
  if (given->threads) threads = given->threads;
  if (!given->ranks) given->ranks = invocation->ranks;
  if (!given->ranks && invocation->takes_ranks)
    given->ranks = program->nodes * MAX(program->cores / MAX(threads, 1), 1);
  if (!given->ranks && program->launcher && program->launcher->job)
    given->ranks = environment_number(program->environment, "SLURM_NTASKS");
  program->ranks_known = given->ranks > 0;
  given->ranks = MAX(given->ranks, 1);
  if (invocation->takes_threads)
    given->threads =
        threads ? threads : MAX(program->cores / shape_local_ranks(program, *given), 1);
}

bool user_program_read(UserProgram *program, const Terms *terms, const char *environment,
                       char *const *words, Error *error) {
  const Machine *machine = terms->machine;
  *program = (UserProgram){.machine = machine,
                           .cpus = machine->usable,
                           .cores = machine_groups_in(machine, &machine->usable, LEVEL_CORE),
                           .most_busy = idset_count(&machine->usable),
                           .may_pin = true,
                           .nodes = 1,
                           .fixed = terms->fixed};
  if (!invocation_read(&program->invocation, words, error)) return false;
  program->environment = with_own_variables(&program->invocation, environment);
  program->launcher = program->invocation.launcher;
  const Launcher *scheduler = scheduler_of(environment);
  if (program->launcher && scheduler)
    program->nodes = MAX(environment_number(environment, scheduler->job_node_count), 1);
  bool leaves_for_job = !scheduler_around(environment) && scheduler_job_cpus(environment);
  if (program->launcher && (program->launcher->job || leaves_for_job)) {
    if (!find_job_room(program, error)) return false;
  } else {
    find_own_room(program, terms);
    keep_launcher_to_mask(program);
  }
  assume_shape(program);
  return true;
}

void user_program_free(UserProgram *program) { invocation_free(&program->invocation); }

bool program_has_ranks(const UserProgram *program) {
  return program->launcher || program->invocation.takes_ranks;
}

bool program_has_threads(const UserProgram *program) {
  return program->invocation.takes_threads || !program->libraries ||
         has_counted_pool(program->libraries);
}

bool program_has_openmp(const UserProgram *program) {
  return !program->libraries || openmp_in(program->libraries);
}

Shape program_shape(const UserProgram *program, const Settings *settings) {
  int ranks = settings_count(settings, KNOB_RANKS),
      threads = settings_count(settings, KNOB_THREADS);
  return (Shape){ranks ? ranks : program->given.ranks, threads ? threads : program->given.threads};
}

int shape_size(const UserProgram *program, Shape shape) {
  return (int)MIN((int64_t)shape_local_ranks(program, shape) * MAX(shape.threads, 1), INT32_MAX);
}

static bool launcher_can_pin(const UserProgram *program, const Settings *settings, Error *error) {
  const Launcher *launcher = program->launcher;
  if (settings_is(settings, KNOB_PIN, "none") ? !launcher->unbind
      : settings_is(settings, KNOB_PIN, "compact")
          ? !launcher->bind_cpus
          : !settings_is(settings, KNOB_PIN, "numa") && !settings_is(settings, KNOB_PIN, "cores"))
    return refuse(error, settings, KNOB_PIN, "%s has no option for that", launcher->command);
  if (!program->ranks_known && settings_is_default(settings, KNOB_RANKS))
    return refuse(error, settings, KNOB_PIN, "the number of ranks is not known; add --ranks");
  if (program->confined && !settings_is(settings, KNOB_PIN, "none"))
    return refuse(error, settings, KNOB_PIN, "%s would choose CPUs that numawhy may not use",
                  launcher->command);
  return true;
}

static bool can_pin(const UserProgram *program, const Settings *settings, Error *error) {
  if (settings_is_default(settings, KNOB_PIN)) return true;
  if (program->launcher && !launcher_can_pin(program, settings, error)) return false;
  if (settings_is(settings, KNOB_PIN, "none")) return true;
  if (!program->may_pin && settings_choice(settings, KNOB_PIN) >= 0)
    return refuse(error, settings, KNOB_PIN, "%s, so no CPU is reserved for this program",
                  program->limit.s);
  if (!program->launcher && program->given.ranks > 1)
    return refuse(error, settings, KNOB_PIN,
                  "the command starts its %d processes itself, and all would take the same CPUs",
                  program->given.ranks);
  return true;
}

bool program_can_start(const UserProgram *program, const Settings *settings, Error *error) {
  if (!program_knobs_possible(program->machine, settings, error) ||
      !can_pin(program, settings, error))
    return false;
  if (!settings_is_default(settings, KNOB_RANKS) && !program_has_ranks(program))
    return refuse(error, settings, KNOB_RANKS,
                  "the command neither begins with mpirun or srun, nor has " RANKS_PLACEHOLDER);
  if (settings_is(settings, KNOB_TOUCH, "parallel"))
    return refuse(error, settings, KNOB_TOUCH,
                  "only the program's own code can do such a first touch");
  if (settings_is(settings, KNOB_TOUCH, "interleave") && !program->machine->modelled &&
      !command_file("numactl"))
    return refuse(error, settings, KNOB_TOUCH, "that needs numactl, which is not on the PATH");
  KnobId count = settings_is_default(settings, KNOB_THREADS) ? KNOB_RANKS : KNOB_THREADS;
  int size = shape_size(program, program_shape(program, settings));
  if (*program->limit.s && !settings_is_default(settings, count) && size > program->most_busy)
    return refuse(error, settings, count, "only %d threads may run here, since %s",
                  program->most_busy, program->limit.s);
  return true;
}

void program_pin_order(const UserProgram *program, const Settings *settings, Shape shape,
                       CpuOrder *order) {
  Machine room = *program->machine;
  room.usable = program->cpus;
  int ranks = shape_local_ranks(program, shape), threads = MAX(shape.threads, 1),
      size = MIN(shape_size(program, shape), ID_LIMIT),
      cores = machine_groups_in(&room, &room.usable, LEVEL_CORE);
  bool spreads = settings_is(settings, KNOB_PIN, "numa"),
       by_core = size <= cores && !settings_is(settings, KNOB_PIN, "compact");
  CpuOrder places = {0};
  if (settings_choice(settings, KNOB_PIN) < 0)
    pin_parse(program->machine, settings_get(settings, KNOB_PIN), &places, &(Error){""});
  else if (!settings_is_default(settings, KNOB_PIN) && !settings_is(settings, KNOB_PIN, "none"))
    pin_order(&room,
              settings_is(settings, KNOB_PIN, "stacked") ? PIN_STACKED
              : by_core                                  ? PIN_CORES
                                                         : PIN_COMPACT,
              0, &places);
  int each = MAX((by_core ? cores : places.count) / ranks, 1);
  order->count = places.count ? size : 0;
  for (int i = 0; i < order->count; i++) {
    int place = spreads ? i / threads * each + place_when_spread(i % threads, threads, each) : i;
    order->ids[i] = places.ids[place % places.count];
  }
}
