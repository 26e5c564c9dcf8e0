// The stages of plan_make, in their order. Each reads `plan->asked` and what earlier ones set.
#pragma once

#include "engine/plan/sizes.h"

bool plan_gpu(const Machine *machine, Plan *plan, Error *error);
bool plan_threads(const Machine *machine, const double *load, Plan *plan, Error *error);
bool plan_devices(const Machine *machine, Plan *plan, Error *error);
bool plan_pages(const Machine *machine, Plan *plan, Error *error);
bool plan_fits_gpu(const Machine *machine, const Plan *plan, Error *error);
// After the workload's own stage, once its size is known to fit.
void plan_resolve_pages(const Machine *machine, Plan *plan);
void plan_note_spill(const Machine *machine, Plan *plan);
