// The model of a step on GPUs. It needs the card's limits, but no profile.
#pragma once

#include "engine/snapshot/snapshot.h"

// `placed` has the limits, and the places of the pages.
GpuTimes gpu_times(const Machine *machine, const Plan *plan, const Snapshot *placed);
// Gives a snapshot of a plan what a trial on its GPUs would report, but for the times.
void offload_as_planned(const Machine *machine, const Plan *plan, Snapshot *snapshot);
// And those, from `offload.modelled`.
void offload_as_modelled(Snapshot *snapshot);
// The share of a card's multiprocessors that a launch has blocks for.
double gpu_occupancy(const Demand *demand, const GpuLimits *limits);
