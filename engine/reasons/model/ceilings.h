// The bottleneck model: from a profile, and the places of the threads and the pages, to ceilings.
#pragma once

#include "engine/machine/caches.h"
#include "engine/snapshot/snapshot.h"

// `placed` tells where things are, and what else runs there. On the CPUs, it needs a profile.
Prediction predict(const Machine *machine, const Plan *plan, const Snapshot *placed);
// Where the threads find their data, by its size. It needs no profile.
Sources data_sources(const Machine *machine, const Snapshot *placed, double bytes);
// These depend on the profile alone.
void add_roofs(const Machine *machine, Prediction *prediction);
// Of a trial, or a plan, that has its rate.
Delivery estimate_delivery(const Machine *machine, const Snapshot *snapshot);
