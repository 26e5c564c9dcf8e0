// How fast a function streams. A loop that sweeps an array shows its speed in how far it has got
// from one sample to the next.
#pragma once

#include "engine/observe/sampler/sample.h"

typedef struct Stream Stream;

// Of one function. It begins as zeros, and its owner frees `streams`.
typedef struct {
  int64_t pairs;                // of samples in a row, in one array
  int64_t jumps, jumps_forward; // those at erratic loads
  Stream *streams;              // one for each array
  int stream_count;
} Sweeps;

typedef struct {
  uint64_t block, address;
  double time;
  int misses; // samples since then, as in another inner loop
} Sighting;

// Where a lane was last seen in each array, while it stays in one function. It begins as zeros.
typedef struct {
  const Sweeps *sweeps;
  int count;
  Sighting seen[MOST_USES];
} Trace;

// Smaller blocks are swept too quickly to be followed.
void sweeps_add(Sweeps *sweeps, Trace *last, const Sample *sample, double least_bytes);
// Of one thread, in all its arrays. NaN unless it sweeps any in order.
double sweeps_gbs(const Sweeps *sweeps);
// Whether its erratic loads creep forward, and so find their neighbours in the caches.
bool sweeps_creep(const Sweeps *sweeps);
