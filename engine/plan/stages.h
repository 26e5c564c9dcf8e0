// The stages of plan_make, in their order. Each reads `plan->asked` and what earlier ones set.
#pragma once

#include "engine/plan/plan.h"

bool plan_gpu(const Machine *machine, Plan *plan, Error *error);
bool plan_threads(const Machine *machine, const double *load, Plan *plan, Error *error);
bool plan_pages(const Machine *machine, Plan *plan, Error *error);
// After the workload's own stage, once its size is known to fit.
void plan_resolve_pages(const Machine *machine, Plan *plan);
void plan_note_spill(const Machine *machine, Plan *plan);

// The value of a knob that must be a whole number in a range.
bool plan_count(const Plan *plan, KnobId knob, int64_t least, int64_t most, int64_t *count,
                Error *error);
void plan_resolve_count(Plan *plan, KnobId knob, int64_t count);
// What a default size may take: a quarter of the available memory.
double plan_default_bytes(const Machine *machine);
