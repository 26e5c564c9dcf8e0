#include "engine/plan/pinning.h"

#include "kernels/random.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_COUNT = 3 };

// Every named order is a sort of the usable CPUs by some keys.
typedef struct {
  const Cpu *cpu;
  int sibling; // how many usable CPUs of its core come before it
  int keys[KEY_COUNT];
} Candidate;

static int compare_candidates(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  for (int i = 0; i < KEY_COUNT; i++)
    if (a->keys[i] != b->keys[i]) return a->keys[i] < b->keys[i] ? -1 : 1;
  return (int)(a->cpu - b->cpu);
}

static void set_keys(Candidate *candidate, int first, int second, int third) {
  memcpy(candidate->keys, (int[KEY_COUNT]){first, second, third}, sizeof candidate->keys);
}

static int list_candidates(const Machine *machine, Pin pin, Candidate *list) {
  int count = 0;
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    if (!idset_has(&machine->usable, cpu->id)) continue;
    bool same_core = count && list[count - 1].cpu->group[LEVEL_CORE] == cpu->group[LEVEL_CORE];
    list[count] = (Candidate){.cpu = cpu, .sibling = same_core ? list[count - 1].sibling + 1 : 0};
    set_keys(&list[count], pin == PIN_COMPACT ? 0 : list[count].sibling, -cpu->speed, 0);
    count++;
  }
  qsort(list, (size_t)count, sizeof *list, compare_candidates);
  return count;
}

// From the order `cores`: each group gives its first CPU, then each its second, and so on. Siblings
// have a round robin of their own, after every core is taken.
static void deal_round_robin(const Machine *machine, Level level, Candidate *list, int count) {
  struct {
    int place, sibling, dealt;
  } *groups = allocate(machine->group_count[level], sizeof *groups);
  for (int i = 0; i < count; i++) {
    __auto_type group = &groups[list[i].cpu->group[level]];
    if (!group->place) group->place = i + 1;
    if (group->sibling != list[i].sibling) group->dealt = 0;
    group->sibling = list[i].sibling;
    set_keys(&list[i], list[i].sibling, group->dealt++, group->place);
  }
  free(groups);
}

void pin_order(const Machine *machine, Pin pin, uint64_t seed, CpuOrder *order) {
  Candidate *list = allocate(machine->cpu_count, sizeof *list);
  int count = list_candidates(machine, pin, list);
  if (pin == PIN_NUMA) deal_round_robin(machine, LEVEL_DOMAIN, list, count);
  if (pin == PIN_SOCKETS) deal_round_robin(machine, LEVEL_PACKAGE, list, count);
  if (pin == PIN_L3) deal_round_robin(machine, LEVEL_LLC, list, count);
  for (int i = 0; pin == PIN_RANDOM && i < count; i++)
    set_keys(&list[i], list[i].sibling, (int)random_below(seed, list[i].cpu->id, INT32_MAX), 0);
  qsort(list, (size_t)count, sizeof *list, compare_candidates);
  order->count = pin == PIN_STACKED ? 1 : count;
  for (int i = 0; i < count; i++) order->ids[i] = list[i].cpu->id;
  if (pin == PIN_STACKED) order->ids[0] = idset_next(&machine->usable, -1);
  free(list);
}

// As in GCC's runtime, the first parts are the larger ones. The standard leaves that open.
int place_when_spread(int thread, int threads, int places) {
  if (threads > places) return (int)((int64_t)thread * places / threads);
  return thread * (places / threads) + MIN(thread, places % threads);
}

// OpenMP knows nothing of fast and slow cores. It gives a thread a whole core, where we take one of
// the core's CPUs: the next one for each thread that shares the core.
void pin_as_openmp(const Machine *machine, Pin pin, int threads, CpuOrder *order) {
  int *ids = allocate(machine->cpu_count, sizeof *ids),
      *starts = allocate(machine->cpu_count + 1, sizeof *starts); // of each core, among the ids
  int count = 0, cores = 0, last_core = -1;
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    if (!idset_has(&machine->usable, cpu->id)) continue;
    if (cpu->group[LEVEL_CORE] != last_core) cores++;
    last_core = cpu->group[LEVEL_CORE];
    ids[count++] = cpu->id;
    starts[cores] = count;
  }
  int places = pin == PIN_CLOSE ? MIN(threads, cores) : cores;
  for (int thread = 0, last_place = -1, sharers = 0; thread < threads; thread++) {
    int place = place_when_spread(thread, threads, places);
    sharers = place == last_place ? sharers + 1 : 0;
    last_place = place;
    order->ids[thread] = ids[starts[place] + sharers % (starts[place + 1] - starts[place])];
  }
  order->count = threads;
  free(ids);
  free(starts);
}

void pin_order_within(const Machine *machine, Pin pin, Level level, int nth, CpuOrder *order) {
  IdSet groups = {0};
  IDSET_EACH (id, &machine->usable) idset_add(&groups, machine_cpu(machine, id)->group[level]);
  int wanted = -1, kept = 0;
  IDSET_EACH (group, &groups)
    if (!nth--) wanted = group;
  pin_order(machine, pin, 0, order);
  for (int i = 0; i < order->count; i++)
    if (machine_cpu(machine, order->ids[i])->group[level] == wanted)
      order->ids[kept++] = order->ids[i];
  order->count = kept;
}
