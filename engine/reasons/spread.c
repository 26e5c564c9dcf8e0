#include "engine/reasons/doctor.h"

#include "engine/reasons/rules/rule.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const Machine *machine;
  const Snapshot *snapshot;
  Within within;
  int *on_cpu, *on_core; // threads so far
} Occupancy;

static void take(Occupancy *occupancy, const Cpu *cpu) {
  occupancy->on_cpu[cpu->group[LEVEL_CPU]]++;
  occupancy->on_core[cpu->group[LEVEL_CORE]]++;
}

static bool is_loaded(const Snapshot *snapshot, const Cpu *cpu) {
  return snapshot->cpus[cpu->group[LEVEL_CPU]].other > 0.5;
}

// Free before quiet before near: a thread that stays in its node stays beside its pages.
static const Cpu *best_cpu(const Occupancy *occupancy, const ThreadView *thread) {
  const Machine *machine = occupancy->machine;
  const Cpu *best = NULL, *present = machine_cpu(machine, thread->cpu);
  double least = INFINITY;
  const ProcessView *process = process_of(occupancy->snapshot, thread);
  const IdSet *choices = occupancy->within == WITHIN_MASKS ? &thread->allowed : &process->cpuset;
  IDSET_EACH (id, choices) {
    const Cpu *cpu = machine_cpu(machine, id);
    if (!cpu) continue;
    double cost = 1000.0 * occupancy->on_cpu[cpu->group[LEVEL_CPU]] +
                  100.0 * occupancy->on_core[cpu->group[LEVEL_CORE]] +
                  40 * is_loaded(occupancy->snapshot, cpu) +
                  20 * (present && cpu->node != present->node) +
                  10 * (idset_has(&machine->isolated, id) && !idset_has(&thread->allowed, id)) -
                  2.0 * cpu->speed + (cpu != present);
    if (cost >= least) continue;
    least = cost;
    best = cpu;
  }
  return best;
}

int *spread_threads(const Machine *machine, const Snapshot *snapshot, const IdSet *processes,
                    Within within) {
  Occupancy occupancy = {machine, snapshot, within, allocate(machine->cpu_count, sizeof(int)),
                         allocate(machine->cpu_count, sizeof(int))};
  int *cpus = allocate(snapshot->thread_count, sizeof *cpus);
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    if (cpu && thread->busy && !idset_has(processes, thread->process) &&
        is_pinned(snapshot, thread))
      take(&occupancy, cpu);
  }
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    const Cpu *cpu = idset_has(processes, thread->process) && is_working(thread)
                         ? best_cpu(&occupancy, thread)
                         : NULL;
    cpus[i] = cpu ? cpu->id : -1;
    if (cpu) take(&occupancy, cpu);
  }
  free(occupancy.on_cpu);
  free(occupancy.on_core);
  return cpus;
}

IdSet spread_cpus(const Snapshot *snapshot, const ProcessView *process, const int *cpus) {
  IdSet set = {0};
  EACH_THREAD (thread, snapshot, process) idset_add(&set, cpus[thread - snapshot->threads]);
  return set;
}

Text spread_warning(const Machine *machine, const Snapshot *snapshot, const IdSet *cpus) {
  IdSet loaded = {0};
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (idset_has(cpus, cpu->id) && is_loaded(snapshot, cpu)) idset_add(&loaded, cpu->id);
  int count = idset_count(&loaded);
  return count ? text("Other work is using CPU%s %s, and threads moved there would slow it.",
                      plural(count), idset_text(&loaded, 30).s)
               : (Text){""};
}
