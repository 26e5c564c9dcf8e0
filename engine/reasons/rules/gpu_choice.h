// The GPUs that a process could have chosen.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct {
  IdSet own;   // the numbers of those that are its to use; empty if that cannot be told
  IdSet idle;  // those of them on which nobody works
  bool named;  // by a scheduler or by CUDA_VISIBLE_DEVICES; else they are simply all that are there
  bool is_all; // CUDA shows it no others
  bool hidden; // CUDA shows it only the one, although the scheduler gave it more
  bool took_first; // of those that CUDA shows it; or else the program has asked for that card
} GpuChoice;

// For a process that works on the card with this number.
GpuChoice gpu_choice(const Snapshot *snapshot, const ProcessView *process, int used);
