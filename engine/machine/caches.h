// Which caches serve data that is read again and again.
#pragma once

#include "engine/machine/machine.h"

#define CACHE_FILL 0.75 // data stays in a cache while it fills no more of it

// The share of such data that is not found in a cache of that size.
double cache_miss_share(double data_bytes, double cache_bytes);
// The size of a cache that misses half of so much data.
double cache_that_misses_half(double data_bytes);
// As machine_cache_bytes, but no more of an L3 than the CPUs can really use: sub-NUMA clusters have
// a part each, and a calibration may have found less.
double cache_room(const Machine *machine, const IdSet *cpus, Level level);

typedef enum { FROM_L1, FROM_L2, FROM_L3, FROM_MEMORY, FROM_COUNT } From;

typedef struct {
  double share[FROM_COUNT]; // of the data
  From main;
} Sources;

// `room` is that of each cache.
Sources sources_of(double data_bytes, const double room[FROM_MEMORY]);
// Those with a notable share, as in "L1 and L2".
#define NOTABLE_SOURCE 0.05
Text sources_text(const Sources *sources);
