// Where a process's pages lie, and under which policy, from /proc/PID/numa_maps.
#pragma once

#include "engine/snapshot/process.h"

typedef struct {
  double *node_bytes;   // its own: anonymous, or in a file that ends with it
  double *mapped_bytes; // of data files and shared memory, on each node; NULL to leave them out
  double mapped_share;  // of those bytes, if each is divided among the processes that map it
  // Of its own:
  double policy_bytes[POLICY_COUNT];
  IdSet policy_nodes[POLICY_COUNT];
  double directed_bytes; // that lie where a policy put them, rather than their first touch
} Mappings;

// Adds a line, from after its address.
void numa_maps_add(const Machine *machine, const char *line, Mappings *sums);
// Adds up the mappings that begin between two addresses. False if numa_maps cannot be read. It
// walks the page tables and stalls the process meanwhile, so it is for rare use.
bool numa_maps_read(const Machine *machine, int pid, uintptr_t begin, uintptr_t end,
                    Mappings *sums);
// The share of our own mapping at this address that is on huge pages, or NaN.
double huge_share_at(const void *begin);
