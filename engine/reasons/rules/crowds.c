#include "engine/reasons/rules/crowds.h"

#include <math.h>
#include <stdlib.h>

// Stacked threads that sleep at barriers may not look busy, but together they ask for this much.
static const double crowded_demand = 1.3, substantial_running = 0.1;

// A matching of threads to the groups of a level, grown along augmenting paths.
typedef struct {
  const Case *job;
  Level level;
  bool neighbours;
  const ThreadView **holder; // of each group
  int held;
  IdSet visited;
  Crowd *crowds;
  int crowd_count;
  IdSet crowded; // CPUs
} Matching;

static bool match(Matching *matching, const ThreadView *thread) {
  for (int displace = 0; displace < 2; displace++) {
    IDSET_EACH (id, &thread->allowed) {
      const Cpu *cpu = machine_cpu(matching->job->machine, id);
      int group = cpu ? cpu->group[matching->level] : -1;
      if (!cpu || idset_has(&matching->visited, group) || (matching->holder[group] && !displace))
        continue;
      idset_add(&matching->visited, group);
      if (matching->holder[group] && !match(matching, matching->holder[group])) continue;
      matching->holder[group] = thread;
      return true;
    }
  }
  return false;
}

// Groups that a failed search has visited lead nowhere, so they stay marked until one succeeds.
static bool try_to_match(Matching *matching, const ThreadView *thread) {
  if (!match(matching, thread)) return false;
  matching->visited = (IdSet){0};
  matching->held++;
  return true;
}

static bool has_spare(const Matching *matching, const ProcessView *process, const IdSet *except) {
  if (!process->allocation_known && matching->held >= process->allocation_size) return false;
  IDSET_EACH (id, &process->allocation) {
    const Cpu *cpu = machine_cpu(matching->job->machine, id);
    if (cpu && !matching->holder[cpu->group[matching->level]] && !idset_has(except, id))
      return true;
  }
  return false;
}

// A neighbour takes part only if it is pinned: else it is merely load, and can go elsewhere.
static bool takes_part(const Matching *matching, const ThreadView *thread) {
  const Snapshot *snapshot = matching->job->snapshot;
  const ProcessView *process = process_of(snapshot, thread);
  if (process->target) return true;
  return same_user(process, snapshot->processes) && is_pinned(snapshot, thread) &&
         (matching->neighbours || is_fellow_rank(snapshot->processes, process));
}

static void add_crowd(Matching *matching, const IdSet *cpus, bool only_busy) {
  const Snapshot *snapshot = matching->job->snapshot;
  Crowd crowd = {*cpus};
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++) {
    if (!(only_busy ? thread->busy : is_working(thread)) || !takes_part(matching, thread) ||
        !idset_within(&thread->allowed, cpus))
      continue;
    idset_add(&crowd.processes, thread->process);
    crowd.threads++;
    crowd.waiting += thread->waiting;
  }
  idset_unite(&matching->crowded, cpus);
  if (crowd.threads < 2 || !crowd_leader(matching->job, &crowd)) return;
  crowd.waiting /= crowd.threads;
  matching->crowds[matching->crowd_count++] = crowd;
}

// What a fresh search from a thread without a match can reach is exactly what it competes for.
static void add_crowd_round(Matching *matching, const ThreadView *thread) {
  const Machine *machine = matching->job->machine;
  if (idset_within(&thread->allowed, &matching->crowded) ||
      !has_spare(matching, process_of(matching->job->snapshot, thread), &thread->allowed))
    return;
  matching->visited = (IdSet){0};
  match(matching, thread);
  IdSet cpus = {0};
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (idset_has(&matching->visited, cpu->group[matching->level])) idset_add(&cpus, cpu->id);
  if (!idset_within(&cpus, &matching->crowded)) add_crowd(matching, &cpus, true);
}

// The threads that are held on one CPU.
typedef struct {
  double demand;
  double longest, second_longest; // of their shares of running
} Stack;

// Behind other work even a helper waits for most of the time, so threads that run for little must
// show their demand without that wait. A worker with a helper beside it is no stack.
static void add_to_stack(Stack *stack, const ThreadView *thread) {
  bool substantial = thread->running >= substantial_running;
  stack->demand +=
      substantial ? fmax(thread->running + thread->waiting, thread->demand) : thread->demand;
  stack->second_longest = fmax(stack->second_longest, fmin(stack->longest, thread->running));
  stack->longest = fmax(stack->longest, thread->running);
}

static void add_stacks(Matching *matching) {
  const Snapshot *snapshot = matching->job->snapshot;
  Stack *stacks = allocate(ID_LIMIT, sizeof *stacks);
  IdSet in_demand = {0};
  for (int pass = 0; pass < 2; pass++) {
    for (const ThreadView *thread = snapshot->threads;
         thread < snapshot->threads + snapshot->thread_count; thread++) {
      if (!(thread->demand > 0) || idset_count(&thread->allowed) != 1 ||
          !takes_part(matching, thread))
        continue;
      int id = idset_next(&thread->allowed, -1);
      Stack *stack = &stacks[id];
      if (!pass) add_to_stack(stack, thread);
      if (!pass && stack->demand >= BUSY_DEMAND) idset_add(&in_demand, id);
      if (pass && stack->demand > crowded_demand && 2 * stack->second_longest >= stack->longest &&
          !idset_has(&matching->crowded, id) &&
          has_spare(matching, process_of(snapshot, thread), &in_demand))
        add_crowd(matching, &thread->allowed, false);
    }
  }
  free(stacks);
}

Crowd *find_crowds(const Case *job, Level level, bool neighbours, int *count) {
  const Snapshot *snapshot = job->snapshot;
  Matching matching = {job, level, neighbours,
                       allocate(job->machine->cpu_count, sizeof(ThreadView *)),
                       .crowds = allocate(MIN(snapshot->thread_count, ID_LIMIT), sizeof(Crowd))};
  bool *unmatched = allocate(snapshot->thread_count, sizeof *unmatched);
  // Neighbours first, so that where there is a collision it is a target that is left standing.
  for (int targets = 0; targets < 2; targets++)
    for (int i = 0; i < snapshot->thread_count; i++) {
      const ThreadView *thread = &snapshot->threads[i];
      if (thread->busy && process_of(snapshot, thread)->target == targets &&
          takes_part(&matching, thread))
        unmatched[i] = !try_to_match(&matching, thread) && targets;
    }
  for (int i = 0; i < snapshot->thread_count; i++)
    if (unmatched[i]) add_crowd_round(&matching, &snapshot->threads[i]);
  if (level == LEVEL_CPU) add_stacks(&matching);
  free(unmatched);
  free(matching.holder);
  *count = matching.crowd_count;
  return matching.crowds;
}

const ProcessView *crowd_leader(const Case *job, const Crowd *crowd) {
  IDSET_EACH (index, &crowd->processes)
    if (job->snapshot->processes[index].target) return &job->snapshot->processes[index];
  return NULL;
}
