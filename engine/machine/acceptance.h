// What is wrong with a node, or with its calibration, by its profile alone.
#pragma once

#include "engine/machine/machine.h"

// Two figures of which one must be wrong.
typedef struct {
  const double *figures[2]; // in the profile; NULL if nothing contradicts
  Text words;
} Contradiction;

Contradiction profile_contradiction(const Machine *machine);

// Those that are much slower than their like, by their ids.
typedef struct {
  IdSet slow_arithmetic, slow_loads; // CPUs
  IdSet slow_nodes;
} Outliers;

Outliers profile_outliers(const Machine *machine);

// Both of those, and the settings that are known to hurt.
enum { MOST_CONCERNS = 12 };
typedef struct {
  int count;
  struct {
    const char *id;
    Text words;
  } list[MOST_CONCERNS];
} Concerns;

Concerns profile_concerns(const Machine *machine);
