// How busy the CPUs are, so that a team on a shared node can keep off those that others use.
#pragma once

#include "engine/plan/plan.h"

// Watches for a tenth of a second, and returns each CPU's busy share; the caller frees it. NULL at
// once where a plan would not heed it.
double *load_sample(const Machine *machine);

// Teams that start together all see the same quiet cores. So each claims its CPUs, with locks on
// the bytes of a file that every user may open and no one else locks. Closing it ends the claims.
#define CLAIMS_FILE "/dev/full"

// As plan_make_beside, but it also keeps off what others have claimed, and claims what it takes.
bool plan_and_claim(const Machine *machine, const double *load, int claims,
                    const Settings *settings, Plan *plan, Error *error);
// For a team that has stopped working.
void claims_release(int claims);
