// Loading someone else's BLAS, and finding out what it can do.
#pragma once

#include "engine/base/basics.h"

// `path` NULL means the system's. It is never closed: not every BLAS survives that.
void *blas_open(const char *path, Error *error);
// By its usual name, such as "dgemm_". NULL if there is none.
void *blas_routine(void *handle, const char *name);
// How many threads may be in its gemm or gemv at once.
int blas_most_callers(void *handle);
