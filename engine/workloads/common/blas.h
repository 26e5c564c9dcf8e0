// A BLAS library, loaded on demand, as one more table of kernels. Each of our threads calls it for
// its own part, so that the knobs act on it and the maps stay true.
#pragma once

#include "engine/plan/plan.h"

// Tells any BLAS that is loaded later to start no threads of its own, and to leave ours where they
// are. It sets environment variables, so call it before there are threads.
void blas_confine(void);

// How many threads may call the plan's library at once, for its workload.
int blas_most_threads(const Plan *plan);
// The table serves the library that was asked for last. Refuses more threads than that can serve.
const Kernels *blas_kernels(const Plan *plan, Error *error);
// The file of that library.
const char *blas_library(void);
