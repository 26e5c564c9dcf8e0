#include "engine/snapshot/flows.h"

#include <math.h>

double traffic_to_node(const Machine *machine, const Snapshot *snapshot, int node) {
  double share = 0;
  if (isnan(snapshot->local))
    return node < 0 ? 0 : snapshot->page_share[node]; // as for unpinned threads
  for (int home = 0; node >= 0 && home < machine->node_count; home++)
    share += snapshot->traffic[home * machine->node_count + node];
  return share;
}

static int package_of(const Machine *machine, int node) {
  const Cpu *cpu = machine_cpu(machine, idset_next(&machine->nodes[node].cpus, -1));
  return cpu ? cpu->group[LEVEL_PACKAGE] : -1;
}

Crossing socket_crossing(const Machine *machine, const Snapshot *snapshot) {
  int nodes = machine->node_count, packages[MOST_NODES];
  if (isnan(snapshot->local) || settings_on_gpu(&snapshot->asked)) return (Crossing){NAN, NAN};
  for (int i = 0; i < snapshot->thread_count; i++)
    if (machine_home(machine, snapshot->threads[i].cpu) < 0)
      return (Crossing){NAN, NAN}; // left out of the traffic
  Crossing crossing = {0};
  if (snapshot->delivery.gbs == 0) return crossing; // the data stays in the caches
  for (int node = 0; node < nodes; node++) packages[node] = package_of(machine, node);
  for (int home = 0; home < nodes; home++) {
    for (int node = 0; node < nodes; node++) {
      if (packages[node] < 0 || packages[node] == packages[home]) continue;
      crossing.share += snapshot->traffic[home * nodes + node];
      if (!packages[node]) crossing.from_first += snapshot->traffic[home * nodes + node];
    }
  }
  return crossing;
}
