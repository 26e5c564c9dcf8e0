#include "engine/reasons/remedy/restart.h"

#include "engine/reasons/pinners.h"
#include "engine/reasons/remedy/gpu_wrapper.h"
#include "engine/reasons/remedy/sizing.h"
#include "engine/reasons/rules/rule.h"

#include <stdlib.h>
#include <string.h>

// Less those to which other work is pinned.
static IdSet free_cpus(const Patient *patient, const IdSet *cpus) {
  const Snapshot *snapshot = patient->snapshot;
  IdSet held = {0}, left = {0};
  EACH_PROCESS (process, snapshot) {
    if (patient_member(patient, process)) continue;
    EACH_THREAD (thread, snapshot, process)
      if (thread->busy && is_pinned(snapshot, thread)) idset_add(&held, thread->cpu);
  }
  IDSET_EACH (id, cpus)
    if (!idset_has(&held, id)) idset_add(&left, id);
  return left;
}

static void add_list(Words *words, const char *before, const IdSet *ids) {
  char *list = idset_list(ids);
  words_add(words, "%s%s", before, list);
  free(list);
}

static bool list_cpus(const Patient *patient, const Wishes *wishes, Restart *restart) {
  if (!(wishes->measures & (MEASURE_WIDEN | MEASURE_CONFINE | MEASURE_SKIP_HELPERS))) return true;
  const ProcessView *lead = patient->lead;
  restart->mask = MASK_LISTED;
  restart->cpus = wishes->measures & (MEASURE_CONFINE | MEASURE_SKIP_HELPERS)
                      ? wishes->cpus
                      : free_cpus(patient, &lead->cpuset);
  Words *wrapper = &restart->launch.wrapper;
  if (wishes->measures & MEASURE_SKIP_HELPERS)
    words_add_each(wrapper,
                   text("likwid-pin -s 0x%llx -c",
                        (unsigned long long)likwid_helpers(patient->snapshot, lead, &(IdSet){0}))
                       .s);
  else
    words_add_each(wrapper, "taskset -c");
  add_list(wrapper, "", &restart->cpus);
  // In a cpuset, likwid-pin takes the numbers as places in it.
  if (wishes->measures & MEASURE_SKIP_HELPERS &&
      idset_count(&lead->cpuset) < patient->machine->cpu_count)
    return false;
  return lead->allocation_known && idset_count(&restart->cpus);
}

// A scheduler hands out CPUs that are free. Without a cpuset only their number is known, so any
// others stand in for them.
static IdSet allocation_of(const Patient *patient) {
  const ProcessView *lead = patient->lead;
  IdSet choices = patient->launcher->job ? free_cpus(patient, &lead->allocation) : lead->cpuset,
        cpus = {0};
  for (int i = 0, count = 0; i < patient->machine->cpu_count && count < lead->allocation_size;
       i++) {
    if (!idset_has(&choices, patient->machine->cpus[i].id)) continue;
    idset_add(&cpus, patient->machine->cpus[i].id);
    count++;
  }
  return cpus;
}

static int most_threads_of_a_rank(const Patient *patient) {
  int *threads = allocate(patient->slots, sizeof *threads), most = 1;
  for (const Member *member = patient->members; member < patient->members + patient->member_count;
       member++) {
    threads[member->slot] += member->pools.threads;
    most = MAX(most, threads[member->slot]);
  }
  free(threads);
  return most;
}

// A line that changes only the memory policy must leave room for the threads that are still to
// start.
static int threads_to_keep(const Patient *patient, unsigned measures, int cpus) {
  if (measures & ~(unsigned)(MEASURE_LOCAL_MEMORY | MEASURE_INTERLEAVE)) return 1;
  return MIN(environment_number(patient->lead->environment, "OMP_NUM_THREADS"), cpus);
}

// The user's own binding is not known, so the line always states one. Returns those options.
static const char *divide_among_ranks(const Patient *patient, unsigned measures, Restart *restart) {
  const Launcher *launcher = patient->launcher;
  restart->cpus = allocation_of(patient);
  int cores = machine_groups_in(patient->machine, &restart->cpus, LEVEL_CORE) / patient->slots,
      cpus = idset_count(&restart->cpus) / patient->slots,
      threads = measures & MEASURE_USE_ALL ? cores
                                           : MAX(most_threads_of_a_rank(patient),
                                                 threads_to_keep(patient, measures, cpus));
  bool needs_siblings = threads > cores && cpus > cores && launcher->bind_cpus &&
                        !environment_has(patient->lead->environment, launcher->whole_cores);
  if (measures & MEASURE_UNBIND_RANKS || (patient->copies > 1 && !launcher->job) ||
      (!cores && !needs_siblings)) {
    restart->mask = MASK_LISTED;
    bool crowded =
        machine_groups_in(patient->machine, &restart->cpus, LEVEL_CORE) < patient->local_ranks;
    return crowded && launcher->unbind_crowded ? launcher->unbind_crowded : launcher->unbind;
  }
  restart->mask = MASK_DIVIDED;
  restart->unit = needs_siblings ? LEVEL_CPU : LEVEL_CORE;
  restart->each = MIN(threads, needs_siblings ? cpus : cores);
  // Some launchers give a rank all the hardware threads of its cores.
  if (threads > (needs_siblings || !launcher->whole_cores ? cpus : cores))
    restart->measures |= MEASURE_FIT_THREADS;
  if (needs_siblings) return launcher->bind_cpus;
  bool even = patient->ranks > patient->local_ranks && patient->ranks % patient->local_ranks == 0;
  return even && launcher->bind_nodes ? launcher->bind_nodes : launcher->bind_cores;
}

static bool add_launcher(const Patient *patient, const Wishes *wishes, Restart *restart) {
  const Launcher *launcher = patient->launcher;
  // The threads that a rank is seen to use say little about the CPUs that its GPU needs.
  bool keeps_binding = restart->measures == MEASURE_SPREAD_GPUS;
  const char *environment = patient->lead->environment,
             *binding = keeps_binding ? "" : divide_among_ranks(patient, wishes->measures, restart);
  if (!binding || wishes->measures & (MEASURE_CONFINE | MEASURE_SKIP_HELPERS)) return false;
  int cores = machine_groups_in(patient->machine, &restart->cpus, LEVEL_CORE),
      siblings = restart->unit == LEVEL_CORE ? idset_count(&restart->cpus) / MAX(cores, 1) : 1;
  Text options = text("%s %s", launcher->start, binding);
  options = phrase_with(options.s, "{ranks}", patient->ranks);
  options = phrase_with(options.s, "{local}", patient->local_ranks);
  options = phrase_with(options.s, "{cores}", restart->each);
  options = phrase_with(options.s, "{cpus}", restart->each * siblings);
  words_add(&restart->launch.launcher, "%s", patient->command);
  words_add_each(&restart->launch.launcher, options.s);
  for (int i = 0; i < COUNT_OF(launcher->kept); i++)
    if (environment_find(environment, launcher->kept[i].sign))
      words_add_each(&restart->launch.launcher, launcher->kept[i].option);
  if (!keeps_binding) launch_unset_each(&restart->launch, launcher->overruling, environment);
  return true;
}

static void unpin(const Patient *patient, Restart *restart) {
  const char *environment = patient->lead->environment;
  Pinning pinning = pinning_of(patient->snapshot, patient->lead);
  for (const Runtime *runtime = runtimes; runtime->name; runtime++)
    if (runtime->is_openmp || runtime == pinning.runtime)
      launch_unset_each(&restart->launch, runtime->pin_variables, environment);
  if (pinning.by == PINNED_AFTER_FORK)
    words_add(&restart->launch.variables, "%s", pinning.runtime->fork_switch);
  if (pinning.by == PINNED_BY_RUNTIME && pinning.runtime->unpin_option &&
      words_hold(pinning.runtime->programs, patient->lead->name)) {
    words_add_each(&restart->launch.last_options, pinning.runtime->unpin_option);
    restart->unpinned_by_option = pinning.runtime;
  }
}

static bool spread(const Patient *patient, Restart *restart) {
  const ProcessView *lead = patient->lead;
  if (!pools_are_openmp(&patient_member(patient, lead)->pools) ||
      (!lead->allocation_known && restart->mask != MASK_DIVIDED))
    return false;
  launch_unset_each(&restart->launch, OVERRULING_PLACES, lead->environment);
  launch_set(&restart->launch, "OMP_PLACES", "cores");
  launch_set(&restart->launch, "OMP_PROC_BIND", "spread");
  return true;
}

// The user's own places may name CPUs that a new mask does not have, so they are replaced.
static void settle_pinning(const Patient *patient, Restart *restart) {
  bool pinned = pinning_of(patient->snapshot, patient->lead).by == PINNED_BY_OPENMP,
       wanted = restart->measures & MEASURE_SPREAD || (pinned && restart->mask != MASK_AS_BEFORE);
  restart->measures &= ~(unsigned)MEASURE_SPREAD;
  if (wanted && !(restart->measures & MEASURE_UNPIN))
    restart->measures |= spread(patient, restart) ? MEASURE_SPREAD : pinned ? MEASURE_UNPIN : 0;
  if (restart->measures & MEASURE_UNPIN) unpin(patient, restart);
}

// The line takes the place of the user's own, so it says again the mask that it is meant to keep.
static void restate_mask(const Patient *patient, Restart *restart) {
  IdSet mask = restart_mask(patient, restart, patient_member(patient, patient->lead));
  if (restart->mask != MASK_AS_BEFORE || !patient->lead->allocation_known ||
      idset_within(&patient->lead->cpuset, &mask))
    return;
  for (int i = 0; i < patient->member_count; i++) {
    IdSet own = restart_mask(patient, restart, &patient->members[i]);
    restart->masks_differ |= !idset_equal(&own, &mask);
  }
  if (restart->masks_differ) return;
  words_add_each(&restart->launch.wrapper, "taskset -c");
  add_list(&restart->launch.wrapper, "", &mask);
}

// The new one; or else the old, if all have the same.
static void add_memory_policy(const Patient *patient, Restart *restart) {
  static const char *const options[POLICY_COUNT] = {[POLICY_BIND] = "--membind=",
                                                    [POLICY_PREFER] = "--preferred=",
                                                    [POLICY_INTERLEAVE] = "--interleave="};
  Words *wrapper = &restart->launch.wrapper;
  if (restart->measures & (MEASURE_INTERLEAVE | MEASURE_LOCAL_MEMORY)) {
    words_add_each(wrapper, restart->measures & MEASURE_INTERLEAVE ? "numactl --interleave=all"
                                                                   : "numactl --localalloc");
    return;
  }
  const ProcessView *lead = patient->lead;
  int nodes = idset_count(&lead->bound_nodes);
  for (int i = 0; i < patient->member_count; i++)
    if (!idset_equal(&patient->members[i].process->bound_nodes, &lead->bound_nodes)) return;
  if (!nodes || (lead->policy == POLICY_PREFER && nodes > 1)) return;
  words_add(wrapper, "numactl");
  add_list(wrapper, options[lead->policy], &lead->bound_nodes);
}

// The first of the line's variables that the script round each rank sets again.
static const char *first_overruled(const Patient *patient, const Launch *launch) {
  const Words *lists[] = {&launch->variables, &launch->unset};
  for (int i = 0; patient->launcher && patient->starter && i < COUNT_OF(lists); i++)
    for (int at = 0; at < lists[i]->count; at++) {
      const char *entry = lists[i]->list[at];
      Text name = text("%.*s", (int)strcspn(entry, "="), entry);
      if (strcmp(environment_word(patient->starter->environment, name.s).s,
                 environment_word(patient->lead->environment, name.s).s) != 0)
        return entry;
    }
  return NULL;
}

bool restart_plan(const Patient *patient, const Wishes *wishes, Restart *restart) {
  *restart = (Restart){.launch.program = patient->program,
                       .measures = wishes->measures &
                                   ~(unsigned)(MEASURE_MOVE_PROCESSES | MEASURE_MOVE_THREADS)};
  if (!patient_member(patient, patient->lead)) return false;
  if (restart->measures & MEASURE_SPREAD_GPUS && !wrap_for_gpus(patient, restart))
    restart->measures &= ~(unsigned)MEASURE_SPREAD_GPUS;
  if (!restart->measures ||
      !(patient->launcher ? add_launcher : list_cpus)(patient, wishes, restart))
    return false;
  settle_pinning(patient, restart);
  if (restart->measures & (MEASURE_FIT_THREADS | MEASURE_LEAVE_ROOM)) fit_threads(patient, restart);
  Launch *launch = &restart->launch;
  restart->overruled = first_overruled(patient, launch);
  int changes = launch->unset.count + launch->variables.count + launch->launcher.count +
                launch->wrapper.count + launch->options.count + launch->last_options.count;
  if (restart->overruled ||
      !(changes || restart->measures & (MEASURE_INTERLEAVE | MEASURE_LOCAL_MEMORY)))
    return false;
  restate_mask(patient, restart);
  add_memory_policy(patient, restart);
  launch_restate(launch, patient->environment, patient->lead->environment);
  if (patient->launcher && patient->launcher->forward && patient->ranks != patient->local_ranks)
    launch_forward_variables(launch, patient->launcher->forward);
  return true;
}
