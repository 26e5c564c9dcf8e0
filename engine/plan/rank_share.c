#include "engine/plan/rank_share.h"

#include <stdlib.h>

IdSet rank_share_cpus(const Machine *machine, const IdSet *masks, int count, int index) {
  const IdSet *mask = &masks[index];
  int sharers = 0, place = 0;
  for (int i = 0; i < count; i++) {
    sharers += idset_equal(&masks[i], mask);
    place += i < index && idset_equal(&masks[i], mask);
  }
  Level level = machine_groups_in(machine, mask, LEVEL_CORE) >= sharers ? LEVEL_CORE : LEVEL_CPU;
  int groups = machine_groups_in(machine, mask, level), seen = -1, last = -1;
  Range own = groups >= sharers ? range_part(groups, 1, place, sharers)
                                : (Range){place % groups, place % groups + 1};
  IdSet cpus = {0};
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    if (!idset_has(mask, cpu->id)) continue;
    seen += cpu->group[level] != last;
    last = cpu->group[level];
    if (seen >= own.begin && seen < own.end) idset_add(&cpus, cpu->id);
  }
  return cpus;
}

int rank_share_gpu(const Machine *machine, const int *rank_nodes, int count, int index,
                   const int *gpu_nodes, int gpu_count) {
  int *taken = allocate(gpu_count + 1, sizeof *taken), best = 0;
  for (int rank = 0; rank <= index; rank++, taken[best]++) {
    int64_t least = INT64_MAX;
    for (int gpu = 0; gpu < gpu_count; gpu++) {
      int64_t distance =
                  rank_nodes[rank] < 0 || gpu_nodes[gpu] < 0
                      ? 0
                      : machine->distance[rank_nodes[rank] * machine->node_count + gpu_nodes[gpu]],
              cost = distance * count + taken[gpu];
      if (taken[gpu] == divide_up(count, gpu_count) || cost >= least) continue;
      least = cost;
      best = gpu;
    }
  }
  free(taken);
  return best;
}
