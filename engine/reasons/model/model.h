// What the parts of the model share.
//
// A bandwidth is in GB/s of the bytes that the workload counts. Each ceiling is turned into the
// time of a pass, and that into the workload's own metric.
#pragma once

#include "engine/machine/caches.h"
#include "engine/snapshot/snapshot.h"

#include <math.h>

#define SLIGHT 0.97 // an effect smaller than this gets no ceiling of its own

typedef struct {
  const Machine *machine;
  const Profile *profile;
  const Plan *plan;
  const Snapshot *placed;
  Prediction *prediction;
  const Demand *demand;
  IdSet cpus;
  Sources sources;
  double moved;           // bytes that go to or from memory, for each that counts
  double flops_gbs;       // the rate at which one core's arithmetic is at its peak
  double practical_share; // of that, which such work reached in the calibration; or NaN
  double seconds;         // of a pass, by the lowest ceiling so far
} Model;

static inline double either(double figure, double otherwise) {
  return isnan(figure) ? otherwise : figure;
}

void add_ceiling(Model *model, double gbs, Text name);
void add_time_ceiling(Model *model, double seconds, Text name);
// The profile has no figure for this, so there is no rate.
void lack(Model *model, const char *what);
// Of the work of the threads of one node, the share on each node's pages.
void traffic_shares(const Model *model, int home, double *shares);

// saturation.c
typedef struct {
  double core_gbs, node_gbs, cores, sharpness;
} Saturation;

Saturation saturation_of(const Machine *machine, bool reads_only);
// What a NUMA node gives to so many of its cores, or to others that ask for as much.
double saturation_gbs(const Saturation *curve, double cores);

// waits.c. Of the plan's whole team.
double barrier_ns(const Model *model);

void bound_on_gpu(Model *model);
void bound_by_cores(Model *model);
void bound_by_memory(Model *model);
void bound_by_waits(Model *model);
void bound_by_counter(Model *model); // of a dynamic schedule
