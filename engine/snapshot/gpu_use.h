// Which GPUs a job uses. A GPU's number is its place in the snapshot's list.
#pragma once

#include "engine/snapshot/snapshot.h"

// Its number, or -1.
int gpu_number(const Snapshot *snapshot, const char *bus_id);

// Whether it is only a context, beside a card on which the process holds much more. Programs often
// leave one on GPU 0 before they choose their own card.
bool gpu_use_is_stray(const ProcessView *process, const GpuUse *use);
// The numbers of the cards that a process works on, and those of all the targets.
IdSet process_gpus(const Snapshot *snapshot, const ProcessView *process);
IdSet target_gpus(const Snapshot *snapshot);
// The ids of the NUMA nodes of a process's cards; or, if those were not seen, of all that it has
// open. Empty if unknown.
IdSet process_gpu_nodes(const Machine *machine, const Snapshot *snapshot,
                        const ProcessView *process);

// What the targets have on one card.
typedef struct {
  int processes, strays;
  double bytes; // of the first kind
  bool through_mps;
} GpuShare;

GpuShare gpu_share(const Snapshot *snapshot, int number);

// "It uses GPU 0 (97% busy, counting all work on it).", or nothing.
Text gpu_summary(const Snapshot *snapshot);
