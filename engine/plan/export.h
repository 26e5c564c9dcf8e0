// A line that gives another program the placement of a plan.
#pragma once

#include "engine/plan/combinations.h"
#include "engine/plan/plan.h"

#include <stdio.h>

// The line is for a shell with that environment (see environment.h). `style` is omp, slurm, likwid,
// taskset or julia. Writes nothing if it refuses.
bool plan_export(const Machine *machine, const Plan *plan, const char *environment,
                 const char *style, FILE *out, Error *error);
// OpenMP's variables, which name no CPU unless the pinning does. No newline follows.
void plan_export_for_any_machine(const Machine *machine, const Plan *plan, FILE *out);
// The numawhy command that runs it, which may have no axes. No newline follows.
void sweep_export_command(const Machine *machine, const Sweep *sweep, int ranks, bool only_plans,
                          FILE *out);
