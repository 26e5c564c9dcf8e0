// What a trial on GPUs holds there, and what its steps consist of.
#pragma once

#include "engine/plan/plan.h"

// Modelled: the seconds that each part of a pass would take on its own. 0 where that is not known.
typedef struct {
  double memory, cache; // for the data that comes from each
  double arithmetic, launches, idle_blocks;
  double kernels;     // all of those together
  double send, fetch; // a pass's share of a step's copies
  double all;
} GpuTimes;

typedef struct {
  DeviceFacts device;               // its name is empty unless the trial runs on a GPU
  int cards;                        // of which that is the first
  BusId bus_ids[MOST_DEVICES];      // of all of them
  bool peer_copies;                 // between them, without the host
  double bytes;                     // that the trial holds there
  double sent_bytes, fetched_bytes; // in each step
  double send_gbs, fetch_gbs;       // while those are under way, on the slowest card
  int64_t launches;                 // in a pass over the data, where it takes several
  double wasted;                    // the share of their blocks that is idle, or that is padding

  // These are only for the reasons, and are not stored.
  double idle_blocks;
  double one_way_gbs[MOST_DEVICES]; // of each card's first piece, while nothing is fetched yet
  GpuTimes modelled;
} OffloadFacts;

OffloadFacts offload_unknown(void);
bool offload_uses(const OffloadFacts *offload, const char *bus_id);
