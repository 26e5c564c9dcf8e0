// Whether a sampled thread works, spins or is in MPI.
#pragma once

#include "engine/observe/sampler/sample.h"

// The latest places from which a thread has yielded its CPU. It begins as zeros.
typedef struct {
  Code calls[16];
  unsigned count;
} Yields;

Tick doing_of(Yields *yields, const Binaries *binaries, const Sample *sample);
