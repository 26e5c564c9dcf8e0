// BiCGStab wholly on a GPU. The host only asks, now and then, whether it has ended.
#pragma once

#include "engine/workloads/hmatrix/gpu_product.h"

// How a solve went.
typedef struct {
  Ending ending;
  int64_t iterations;
  double *history; // the squared residual at the start, and after each iteration
} Course;

typedef struct {
  const GpuProduct *product;
  SolverArrays arrays;
  int64_t max_iterations;
  Iteration *iterations; // the host's copy
  double *x;             // into which the solution is fetched
} GpuSolver;

bool gpu_solver_prepare(Lab *lab, const GpuProduct *product, GpuSolver *solver);
// Returns when the solve has ended. `course` holds the last one's, which tells what to expect.
void gpu_solve(Offload *offload, GpuSolver *solver, Course *course);
