// What a trial on GPUs holds there, and what its steps consist of.
#pragma once

#include "engine/plan/plan.h"
#include "kernels/cuda/cuda.h"

typedef struct {
  DeviceFacts device;               // its name is empty unless the trial runs on a GPU
  int cards;                        // of which that is the first
  BusId bus_ids[MOST_DEVICES];      // of all of them
  bool peer_copies;                 // between them, without the host
  double bytes;                     // that the trial holds there
  double sent_bytes, fetched_bytes; // in each step
  int64_t launches;                 // in a pass over the data, where it takes several
  double wasted;                    // the share of their blocks that is idle, or that is padding
} OffloadFacts;

extern const OffloadFacts unknown_offload;

bool offload_uses(const OffloadFacts *offload, const char *bus_id);
