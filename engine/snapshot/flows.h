// Where the traffic goes, as shares of all of it.
#pragma once

#include "engine/snapshot/snapshot.h"

// That one NUMA node's memory serves. It may be -1.
double traffic_to_node(const Machine *machine, const Snapshot *snapshot, int node);

// NaN where that is not known.
typedef struct {
  double share;
  double from_first; // the part of it that the first socket's memory serves
} Crossing;

// What threads take from the memory of another socket.
Crossing socket_crossing(const Machine *machine, const Snapshot *snapshot);
