#include "engine/machine/cards.h"

#include "engine/base/file.h"

#include <stdatomic.h>
#include <stdio.h>

// They are the process's, like CUDA itself. The count is set last, since any thread may plan.
static DeviceFacts visible[MOST_DEVICES];
static int node_ids[MOST_DEVICES];
static atomic_int visible_count;

void cards_discover(const Machine *machine) {
  if (machine->modelled || !cuda_calls() || visible_count) return;
  int count = cuda_calls()->list(visible, MOST_DEVICES);
  for (int i = 0; i < count; i++) {
    double id = file_number(text(PCI_DEVICES "/%s", visible[i].bus_id).s, "numa_node");
    node_ids[i] = id >= 0 ? (int)id : -1;
  }
  visible_count = count;
}

int card_count(const Machine *machine) {
  if (!machine->modelled) return visible_count;
  bool has_figures = machine->profile && !isnan(machine->profile->gpu.gbs);
  return CLAMP(machine->gpu_count, has_figures, MOST_DEVICES);
}

CudaCard card_at(const Machine *machine, int number) {
  const Profile *profile = machine->profile;
  CudaCard card = {.device.limits = profile ? profile->gpu : gpu_limits_unknown(), .node = -1};
  if (number >= card_count(machine)) return card;
  if (machine->modelled) {
    Gpu gpu = machine->gpu_count ? machine->gpus[number] : (Gpu){.name = "GPU", .node = -1};
    snprintf(card.device.name, sizeof card.device.name, "%s", gpu.name);
    snprintf(card.device.bus_id, sizeof card.device.bus_id, "%s", gpu.bus_id);
    card.node = gpu.node;
    return card;
  }
  card.device = visible[number];
  card.node = machine->node_count == 1 ? 0 : machine_node(machine, node_ids[number]);
  if (profile && profile->gpu.bytes == card.device.limits.bytes) // it has measured such a card
    card.device.limits = profile->gpu;
  return card;
}

int card_nearest(const Machine *machine, int node) {
  int nearest = 0, least = INT_MAX;
  for (int number = 0; node >= 0 && number < card_count(machine); number++) {
    int own = card_at(machine, number).node;
    if (own < 0 || machine->distance[node * machine->node_count + own] >= least) continue;
    least = machine->distance[node * machine->node_count + own];
    nearest = number;
  }
  return nearest;
}
