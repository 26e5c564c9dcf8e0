// The settings of the operating system that make like nodes differ in speed.
#pragma once

#include "engine/base/idset.h"

// What the kernel does not tell is empty, or -1.
typedef struct {
  char kernel[80];
  char smt[24];                          // on, off, notsupported and so on
  IdSet offline_cpus;                    // that are present
  char governor[64], scaling_driver[64]; // those of any CPU, with spaces between
  char huge_pages[16];                   // always, madvise or never
  int numa_balancing, zone_reclaim_mode;
} Configuration;

#define UNKNOWN_CONFIGURATION ((Configuration){.numa_balancing = -1, .zone_reclaim_mode = -1})

// A setting, for people. The value is empty if it is not known.
typedef struct {
  const char *name;
  Text value;
} Property;

enum { CONFIGURATION_PROPERTIES = 7 };
void configuration_describe(const Configuration *configuration, Property *properties);

// From the /proc and /sys below `root`, which is "" for this machine's.
Configuration configuration_read(const char *root, const IdSet *cpus);
// A NUMA node's memory that holds nothing, not even cached files. NaN if that is unknown.
double node_free_bytes(const char *root, int id);
