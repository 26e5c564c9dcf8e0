#include "engine/reasons/remedy/forecast.h"

#include "engine/reasons/pinners.h"
#include "engine/reasons/remedy/sizing.h"
#include "engine/reasons/rules/rule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Whether the kernel would leave a thread where it began, however wide its mask.
static bool stays_put(const Patient *patient, const Snapshot *forecast, const ThreadView *thread) {
  return idset_count(&thread->allowed) > 1 &&
         (process_of(forecast, thread)->unbalanced ||
          idset_within(&thread->allowed, &patient->machine->isolated));
}

// A thread waits while its mask has more takers than CPUs.
static void settle_waits(const Patient *patient, Snapshot *forecast, const int *on_cpu) {
  const Machine *machine = patient->machine;
  for (ThreadView *thread = forecast->threads; thread < forecast->threads + forecast->thread_count;
       thread++) {
    if (!process_of(forecast, thread)->target || !is_working(thread)) continue;
    double spare = NOTABLE_LOAD;
    IDSET_EACH (id, &thread->allowed) {
      const Cpu *cpu = machine_cpu(machine, id);
      if (cpu) spare += 1 - on_cpu[id] - fmax(forecast->cpus[cpu - machine->cpus].other, 0);
    }
    if (spare > 0 && !stays_put(patient, forecast, thread)) thread->waiting = 0;
  }
}

// Gives the job's threads CPUs within their masks as the kernel would, and the waits that follow.
static void settle_cpus(const Patient *patient, Snapshot *forecast) {
  IdSet targets = {0};
  EACH_PROCESS (process, forecast)
    if (process->target) idset_add(&targets, (int)(process - forecast->processes));
  int *cpus = spread_threads(patient->machine, forecast, &targets, WITHIN_MASKS),
      *on_cpu = allocate(ID_LIMIT, sizeof *on_cpu), threads = 0;
  for (int i = 0; i < forecast->thread_count; i++) {
    ThreadView *thread = &forecast->threads[i];
    if (cpus[i] < 0) continue;
    thread->cpu = stays_put(patient, forecast, thread) ? idset_next(&thread->allowed, -1) : cpus[i];
    on_cpu[thread->cpu]++;
    threads++;
  }
  settle_waits(patient, forecast, on_cpu);
  for (ProcessView *process = forecast->processes;
       process < forecast->processes + forecast->process_count; process++)
    if (threads <= process->quota) process->throttled = 0;
  free(cpus);
  free(on_cpu);
}

Snapshot *forecast_after_moves(const Patient *patient, const Moves *moves) {
  const Snapshot *snapshot = patient->snapshot;
  Snapshot *forecast =
      snapshot_blank(patient->machine, snapshot, snapshot->process_count, snapshot->thread_count);
  EACH_PROCESS (process, snapshot) snapshot_append(patient->machine, forecast, snapshot, process);
  for (int i = 0; i < forecast->thread_count; i++)
    if (idset_count(&moves->masks[i])) forecast->threads[i].allowed = moves->masks[i];
  settle_cpus(patient, forecast);
  diagnose(patient->machine, forecast);
  return forecast;
}

// The `index`th of `count` places that are spread over the cores of a mask.
static IdSet spread_place(const Machine *machine, const IdSet *mask, int index, int count) {
  int cores = machine_groups_in(machine, mask, LEVEL_CORE),
      wanted = (int)((int64_t)index * cores / count), place = -1, core = -1;
  IdSet cpus = {0};
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    if (!idset_has(mask, cpu->id)) continue;
    place += cpu->group[LEVEL_CORE] != core;
    core = cpu->group[LEVEL_CORE];
    if (place == wanted) idset_add(&cpus, cpu->id);
  }
  return cpus;
}

typedef enum { MASKS_AS_SEEN, MASKS_AS_STARTED, MASKS_SPREAD, MASKS_IN_TURN } ThreadMasks;

static ThreadMasks thread_masks(const Patient *patient, const Restart *restart,
                                const Member *member) {
  Pinning pinning = pinning_of(patient->snapshot, member->process);
  if (restart->measures & MEASURE_SKIP_HELPERS) return MASKS_IN_TURN;
  if (pinning.by == PINNED_BY_PROGRAM) return MASKS_AS_SEEN;
  if (restart->measures & MEASURE_SPREAD) return MASKS_SPREAD;
  if (pinning.by == PINNED_AT_START) return MASKS_AS_STARTED;
  bool released = restart->measures & MEASURE_UNPIN;
  if (pinning.by == PINNED_BY_RUNTIME && pinning.runtime->unpin_option)
    released &= restart->unpinned_by_option == pinning.runtime;
  if (pinning.by == PINNED_BY_RUNTIME && pinning.runtime->ignores_mask)
    released = launch_value(&restart->launch, NULL, pinning.runtime->variables);
  return released ? MASKS_AS_STARTED : MASKS_AS_SEEN;
}

// A child of a process that OpenMP has pinned starts in that one's first place.
static IdSet inherited_mask(const Patient *patient, const Restart *restart, const Member *member) {
  IdSet mask = restart_mask(patient, restart, member);
  if (!(restart->measures & MEASURE_SPREAD)) return mask;
  for (const ProcessView *above = member->process; (above = parent_of(patient->snapshot, above));)
    if (openmp_in(above->libraries)) return spread_place(patient->machine, &mask, 0, 1);
  return mask;
}

// The threads at work are copies of those that were seen, in turn. The others hold no CPU.
static void start_threads(const Patient *patient, const Restart *restart, const Member *member,
                          int count, Snapshot *forecast) {
  const ThreadView *seen = patient->snapshot->threads + member->process->first_thread, *from = seen;
  ThreadMasks masks = thread_masks(patient, restart, member);
  IdSet mask = inherited_mask(patient, restart, member);
  for (int i = 0, slot = -1; i < count;
       from = seen + (from - seen + 1) % member->process->thread_count) {
    if (!is_working(from)) continue;
    ThreadView *thread = &forecast->threads[forecast->thread_count++];
    *thread = *from;
    thread->process = forecast->process_count;
    thread->former_mask[0] = '\0';
    thread->cpu = -1;
    if (restart->measures & (MEASURE_INTERLEAVE | MEASURE_LOCAL_MEMORY))
      thread->pages_moved = false;
    if (masks == MASKS_AS_STARTED) thread->allowed = mask;
    if (masks == MASKS_SPREAD) thread->allowed = spread_place(patient->machine, &mask, i, count);
    if (masks == MASKS_IN_TURN) {
      slot = idset_next(&mask, idset_next(&mask, slot) < 0 ? -1 : slot);
      thread->allowed = idset_of(slot);
    }
    i++;
  }
}

static void give_gpu(const Patient *patient, const Restart *restart, ProcessView *process) {
  int rank = environment_number(process->environment, patient->launcher->local_rank),
      number = idset_next(&restart->gpus, -1);
  for (int i = 0; i < rank % idset_count(&restart->gpus); i++)
    number = idset_next(&restart->gpus, number);
  process->gpu_count = 1;
  memcpy(process->gpus->bus_id, patient->snapshot->gpus[number].bus_id, sizeof(BusId));
}

static void start_process(const Patient *patient, const Restart *restart, const Member *member,
                          int threads, Snapshot *forecast) {
  ProcessView process = process_copy(patient->machine, member->process);
  if (patient->launcher && patient->launcher->job) // a new step has a new cpuset
    process.cpuset = process.allocation;
  if (restart->measures & (MEASURE_INTERLEAVE | MEASURE_LOCAL_MEMORY)) {
    process.directed = restart->measures & MEASURE_INTERLEAVE;
    process.bound_nodes = (IdSet){0};
  }
  if (patient->launcher && restart->measures & MEASURE_SPREAD_GPUS && process.gpu_count)
    give_gpu(patient, restart, &process);
  start_threads(patient, restart, member, threads, forecast);
  forecast->processes[forecast->process_count++] = process;
}

// A finding about mapped files has no measure, and says nothing of the process's own pages.
static bool was_filled_serially(const Patient *patient, const ProcessView *process) {
  const Findings *findings = &patient->snapshot->findings;
  for (const Finding *found = findings->list; found < findings->list + findings->count; found++)
    if (found->rule == RULE_REMOTE_MEMORY && found->measures &&
        finding_has_pid(found, process->pid))
      return true;
  return false;
}

// Pages that one thread filled will be filled by the first again. Others go where the threads are.
static void place_pages(const Patient *patient, Snapshot *forecast, ProcessView *process) {
  const Machine *machine = patient->machine;
  double bytes = 0;
  for (int node = 0; node < machine->node_count; node++) bytes += process->node_bytes[node];
  if (!(bytes > 0) || process->directed || idset_count(&process->bound_nodes) ||
      !process->busy_count)
    return;
  bool serial = was_filled_serially(patient, process);
  memset(process->node_bytes, 0, (size_t)machine->node_count * sizeof(double));
  EACH_THREAD (thread, forecast, process) {
    int home =
        machine_home(machine, (serial ? &forecast->threads[process->first_thread] : thread)->cpu);
    if (thread->busy && home >= 0) process->node_bytes[home] += bytes / process->busy_count;
  }
}

Snapshot *forecast_after_restart(const Patient *patient, const Restart *restart) {
  const Snapshot *snapshot = patient->snapshot;
  int *threads = allocate(patient->member_count, sizeof *threads), all = snapshot->thread_count;
  for (int i = 0; i < patient->member_count; i++) {
    const Pools *pools = &patient->members[i].pools;
    Sizing sizing = restart_sizing(patient, restart, &patient->members[i]);
    // Twice as many as the CPUs show the trouble as well as the square of that would.
    int enough = 2 * sizing.cpus / (restart->mask == MASK_DIVIDED ? 1 : patient->member_count) + 1;
    all += threads[i] = MIN(pools_predict(pools, &sizing), MAX(pools->threads, enough));
  }
  Snapshot *forecast = snapshot_blank(patient->machine, snapshot, snapshot->process_count, all);
  EACH_PROCESS (process, snapshot) {
    const Member *member = patient_member(patient, process);
    if (member)
      start_process(patient, restart, member, threads[member - patient->members], forecast);
    else
      snapshot_append(patient->machine, forecast, snapshot, process);
  }
  snapshot_count_threads(forecast);
  settle_cpus(patient, forecast);
  for (int i = 0; i < patient->member_count; i++)
    place_pages(patient, forecast,
                &forecast->processes[patient->members[i].process - snapshot->processes]);
  diagnose(patient->machine, forecast);
  free(threads);
  return forecast;
}
