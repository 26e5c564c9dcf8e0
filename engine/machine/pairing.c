// Which node `touch remote` uses for each. If all took their farthest, some would serve several
// others and some none, and the trial would measure that overload rather than the distance.
#include "engine/machine/machine.h"

#include <stdlib.h>

enum { MOST_PASSES = 32 };

static int64_t distance(const Machine *machine, int from, int to) {
  return machine->distance[from * machine->node_count + to];
}

// Two nodes exchange their remote ones if that lengthens the way, and leaves neither with itself.
static bool exchange(Machine *machine, int a, int b) {
  int of_a = machine->nodes[a].remote, of_b = machine->nodes[b].remote;
  if (of_a == b || of_b == a ||
      distance(machine, a, of_b) + distance(machine, b, of_a) <=
          distance(machine, a, of_a) + distance(machine, b, of_b))
    return false;
  machine->nodes[a].remote = of_b;
  machine->nodes[b].remote = of_a;
  return true;
}

// For CPUs without usable memory of their own: the farthest of the nodes that serve the fewest.
static int least_asked(const Machine *machine, int from, const int *nodes, int count, int *asked) {
  int best = 0, nearest = machine_nearest_node(machine, idset_next(&machine->nodes[from].cpus, -1));
  for (int i = 1; i < count; i++) {
    bool better = asked[i] != asked[best]
                      ? asked[i] < asked[best]
                      : distance(machine, from, nodes[i]) > distance(machine, from, nodes[best]);
    if (nodes[i] != nearest && (better || nodes[best] == nearest)) best = i;
  }
  asked[best]++;
  return nodes[best];
}

void machine_pair_nodes(Machine *machine) {
  int *nodes = allocate(machine->node_count, sizeof(int)), count = 0;
  // Memory of another kind (a GPU's, HBM) is the last resort: it would change the question.
  for (int node = 0; node < machine->node_count; node++) {
    machine->nodes[node].remote = node;
    if (machine_interleaves_on(machine, node)) nodes[count++] = node;
  }
  for (int i = 0; i < count; i++) machine->nodes[nodes[i]].remote = nodes[(i + count / 2) % count];
  for (int pass = 0, exchanges = 1; exchanges && pass < MOST_PASSES; pass++) {
    exchanges = 0;
    for (int i = 0; i < count; i++)
      for (int j = 0; j < i; j++) exchanges += exchange(machine, nodes[i], nodes[j]);
  }
  IdSet homes = {0};
  IDSET_EACH (id, &machine->usable) idset_add(&homes, MAX(machine_home(machine, id), 0));
  int *asked = allocate(count, sizeof(int));
  for (int i = 0; i < count; i++)
    for (int j = 0; j < count; j++)
      asked[i] += idset_has(&homes, nodes[j]) && machine->nodes[nodes[j]].remote == nodes[i];
  IDSET_EACH (home, &homes)
    if (count && !machine_interleaves_on(machine, home))
      machine->nodes[home].remote = least_asked(machine, home, nodes, count, asked);
  free(asked);
  free(nodes);
}
