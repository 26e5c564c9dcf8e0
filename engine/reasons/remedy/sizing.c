#include "engine/reasons/remedy/sizing.h"

#include "engine/reasons/pinners.h"
#include "engine/reasons/rules/rule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The ranks take the cores, or the hardware threads, in their order.
static IdSet share_of_rank(const Patient *patient, const Restart *restart, int slot) {
  const Machine *machine = patient->machine;
  IdSet mask = {0};
  int place = -1, group = -1;
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    if (!idset_has(&restart->cpus, cpu->id)) continue;
    bool sibling = cpu->group[restart->unit] == group;
    group = cpu->group[restart->unit];
    place += !sibling;
    if (place / restart->each == slot && !(sibling && patient->launcher->whole_cores))
      idset_add(&mask, cpu->id);
  }
  return mask;
}

IdSet restart_mask(const Patient *patient, const Restart *restart, const Member *member) {
  if (restart->mask == MASK_DIVIDED) return share_of_rank(patient, restart, member->slot);
  if (restart->mask == MASK_LISTED) return restart->cpus;
  return pinning_of(patient->snapshot, member->process).by == PINNED_AT_START
             ? process_mask(patient->snapshot, member->process)
             : member->process->cpuset;
}

Sizing restart_sizing(const Patient *patient, const Restart *restart, const Member *member) {
  IdSet mask = restart_mask(patient, restart, member);
  return (Sizing){.environment = member->process->environment,
                  .launch = &restart->launch,
                  .cpus = MAX(idset_count(&mask), 1),
                  .option_threads = restart->option_threads};
}

// The CPUs that other work keeps busy. One that shares them gets less than it asks for.
static int taken_by_others(const Patient *patient, const IdSet *cpus) {
  double load = 0;
  for (int i = 0; i < patient->machine->cpu_count; i++)
    if (idset_has(cpus, patient->machine->cpus[i].id))
      load += fmax(patient->snapshot->cpus[i].other, 0);
  return (int)ceil(load - NOTABLE_LOAD);
}

// For all the members together.
static int room_for_threads(const Patient *patient, const Restart *restart) {
  const Snapshot *snapshot = patient->snapshot;
  const ProcessView *lead = patient->lead;
  IdSet cpus = {0}, slots = {0};
  for (const Member *member = patient->members; member < patient->members + patient->member_count;
       member++) {
    IdSet own = restart_mask(patient, restart, member);
    idset_unite(&cpus, &own);
    idset_add(&slots, member->slot);
  }
  int room = restart->mask == MASK_DIVIDED ? restart->each * idset_count(&slots)
                                           : MIN(idset_count(&cpus), lead->allocation_size);
  if (restart->measures & MEASURE_LEAVE_ROOM) room -= taken_by_others(patient, &cpus);
  if (lead->quota < room) room = threads_for_quota(lead->quota);
  EACH_PROCESS (process, snapshot) {
    if (!process->target || !process->busy_count || patient_member(patient, process)) continue;
    IdSet own = process_mask(snapshot, process);
    if (idset_meets(&own, &cpus)) room -= process->busy_count;
  }
  return MAX(room, 1);
}

static void size_pool(const Patient *patient, Restart *restart, const Pool *pool, int threads) {
  const Runtime *runtime = pool->runtime;
  const char *variables = runtime->variables;
  Text name;
  if (pool->by_option) {
    // Only the program that the line starts takes its options.
    if (!patient->program || !words_hold(runtime->programs, basename(patient->program))) return;
    words_add_each(runtime->options_last ? &restart->launch.last_options : &restart->launch.options,
                   phrase_with(runtime->option, "{threads}", threads).s);
    restart->option_threads = threads;
    restart->sized_by_option = runtime;
    if (runtime->sole && environment_has(patient->lead->environment, "OMP_NUM_THREADS"))
      launch_unset(&restart->launch, "OMP_NUM_THREADS");
  } else if (words_next(&variables, &name)) {
    launch_set(&restart->launch, name.s, text("%d", threads).s);
  } else {
    return;
  }
  if (!restart->resized || pool->role == INNER_POOL) {
    restart->resized = runtime;
    restart->threads = threads;
  }
}

// OpenMP goes first, since most libraries follow its variable. A pool inside another gets one
// thread, and no pool gets more than it would have had.
static void size_pools(const Patient *patient, Restart *restart, const Sizing *before,
                       int threads) {
  for (int openmp = 1; openmp >= 0; openmp--)
    for (int i = 0; i < patient->member_count; i++) {
      const Pools *pools = &patient->members[i].pools;
      for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++) {
        Sizing now = before[i];
        now.launch = &restart->launch;
        now.option_threads = restart->option_threads;
        int wanted = pool->role == INNER_POOL || pool->role == DORMANT
                         ? 1
                         : MIN(threads, pool_size(pools, pool, &before[i]));
        if (pool->runtime->is_openmp == openmp && pool_size(pools, pool, &now) > wanted)
          size_pool(patient, restart, pool, wanted);
      }
    }
}

static bool fits(const Patient *patient, const Restart *restart, const Sizing *before, int room) {
  for (int i = 0; i < patient->member_count; i++) {
    Sizing now = before[i];
    now.launch = &restart->launch;
    now.option_threads = restart->option_threads;
    room -= pools_predict(&patient->members[i].pools, &now);
  }
  return room >= 0;
}

static bool fits_with(const Patient *patient, const Sizing *before, int threads, int room) {
  Restart trial = {0};
  size_pools(patient, &trial, before, threads);
  bool fit = fits(patient, &trial, before, room);
  launch_free(&trial.launch);
  return fit;
}

// One that pins by default does so no more once it is given a count, so it always gets one.
static void count_self_pinning_pools(const Patient *patient, Restart *restart, int threads) {
  const Pools *pools = &patient_member(patient, patient->lead)->pools;
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++)
    if (pool->runtime->ignores_mask) size_pool(patient, restart, pool, MIN(threads, pool->size));
}

// A library may be linked statically, or loaded later, so its variable must not ask for more.
static void lower_other_counts(const Patient *patient, Restart *restart, int threads) {
  Text name;
  for (const Runtime *runtime = runtimes; runtime->name; runtime++)
    for (const char *names = runtime->variables; words_next(&names, &name);) {
      const char *value = launch_value(&restart->launch, patient->lead->environment, name.s);
      if (value && strtol(value, NULL, 10) > threads)
        launch_set(&restart->launch, name.s, text("%d", threads).s);
    }
}

void fit_threads(const Patient *patient, Restart *restart) {
  int room = room_for_threads(patient, restart);
  Sizing *before = allocate(patient->member_count, sizeof *before);
  for (int i = 0; i < patient->member_count; i++) {
    before[i] = restart_sizing(patient, restart, &patient->members[i]);
    before[i].launch = NULL;
  }
  int most = restart->mask == MASK_DIVIDED ? MIN(restart->each, room) : room, least = 1;
  while (least < most) {
    int middle = (least + most + 1) / 2;
    if (fits_with(patient, before, middle, room))
      least = middle;
    else
      most = middle - 1;
  }
  if (!fits(patient, restart, before, room)) size_pools(patient, restart, before, least);
  count_self_pinning_pools(patient, restart, least);
  if (restart->resized) lower_other_counts(patient, restart, least);
  if (!fits(patient, restart, before, room)) {
    restart->resized = NULL;
    restart->threads = room / patient->member_count;
  }
  free(before);
}
