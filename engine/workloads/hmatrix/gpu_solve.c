#include "engine/workloads/hmatrix/gpu_solve.h"

#include <stdlib.h>

bool gpu_solver_prepare(Lab *lab, const GpuProduct *product, double *x, GpuSolver *solver) {
  Offload *offload = lab->offload;
  int64_t bytes = product->size * (int64_t)sizeof *x, most = matrix_plan(lab->plan)->max_iterations;
  double *b = offload_allocate(offload, NULL, 2 * bytes);
  Iteration *iterations = offload_allocate(offload, NULL, (most + 1) * (int64_t)sizeof(Iteration));
  if (!offload_sound(offload, &lab->error)) return false;
  *solver = (GpuSolver){product,
                        {product->size, matrix_plan(lab->plan)->tol, b, .x = b + product->size,
                         .p = gpu_product_x(product, 0), .v = gpu_product_y(product, 0),
                         .r = gpu_product_x(product, 1), .t = gpu_product_y(product, 1),
                         .iterations = iterations},
                        most,
                        allocate(most + 1, sizeof(Iteration))};
  offload_join(offload, lab_matrix(lab)->mesh->potential, b, bytes, SENT);
  offload_join(offload, x, solver->arrays.x, bytes, FETCHED);
  return true;
}

void gpu_solver_release(GpuSolver *solver) { free(solver->iterations); }

// Returns when they are done, and the host has their dot products. The start is iteration 0.
static bool iterate(Offload *offload, GpuSolver *solver, Range iterations) {
  const Cuda *cuda = offload->cuda;
  const SolverArrays *arrays = &solver->arrays;
  Iteration *first = arrays->iterations + iterations.begin;
  int64_t bytes = range_length(iterations) * (int64_t)sizeof(Iteration);
  cuda->clear(offload->device, first, bytes);
  if (!iterations.begin) cuda->solver_stage(offload->device, arrays, STAGE_START, 0);
  for (int64_t i = MAX(iterations.begin, 1); i < iterations.end && !*offload->cancel; i++) {
    gpu_product_queue(offload, solver->product, 0);
    cuda->solver_stage(offload->device, arrays, STAGE_AFTER_V, i);
    gpu_product_queue(offload, solver->product, 1);
    cuda->solver_stage(offload->device, arrays, STAGE_AFTER_T, i);
  }
  cuda->copy(offload->device, solver->iterations + iterations.begin, first, bytes, TO_HOST);
  cuda->wait(offload->device);
  return !*offload->cancel && offload_sound(offload, &(Error){""});
}

void gpu_solve(Offload *offload, GpuSolver *solver, Course *course) {
  gpu_product_begin_step(offload, solver->product);
  // Rounding moves the end by an iteration or so, and any that follow it are wasted.
  const Exchange *exchange = solver->product->exchange; // ranks wait after every product anyway
  Range queued = {0, exchange ? 1 : MAX(course->iterations, 2)};
  for (int64_t i = 0; i <= solver->max_iterations; i++) {
    if (i == queued.end) queued = (Range){i, i + 1};
    if (i == queued.begin && !iterate(offload, solver, queued)) {
      course->ending = SOLVE_CANCELLED;
      return;
    }
    *course = (Course){(Ending)solver->iterations[i].ending, i, course->history};
    if (exchange && i) {
      double began = clock_now();
      course->ending = exchange_ending(course->ending);
      offload_charge(offload, ACTIVITY_MPI, &began);
    }
    course->history[i] = solver->iterations[i].r_r;
    if (course->ending != SOLVE_EXHAUSTED) return;
  }
}
