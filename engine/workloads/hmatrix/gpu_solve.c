#include "engine/workloads/hmatrix/gpu_solve.h"

#include "engine/runtime/ranks.h"
#include "engine/workloads/hmatrix/exchange.h"

#include <string.h>

bool gpu_solver_prepare(Lab *lab, const GpuProduct *product, GpuSolver *solver) {
  Offload *offload = lab->offload;
  int64_t size = product->size, bytes = size * (int64_t)sizeof(double),
          most = matrix_plan(lab->plan)->max_iterations,
          record_bytes = (most + 1) * (int64_t)sizeof(Iteration);
  double *b = offload_allocate(offload, NULL, 2 * bytes),
         *host_b = offload_allocate_host(offload, 2 * bytes),
         *block_sums = offload_allocate(offload, NULL, sizeof(double[SOLVER_DOTS][SOLVER_BLOCKS]));
  Iteration *iterations = offload_allocate(offload, NULL, record_bytes);
  if (!offload_sound(offload, &lab->error)) return false;
  *solver = (GpuSolver){.product = product,
                        .arrays = {.size = size,
                                   .tol = matrix_plan(lab->plan)->tol,
                                   .b = b,
                                   .x = b + size,
                                   .p = gpu_product_x(product, 0),
                                   .v = gpu_product_y(product, 0),
                                   .r = gpu_product_x(product, 1),
                                   .t = gpu_product_y(product, 1),
                                   .iterations = iterations,
                                   .block_sums = block_sums},
                        .max_iterations = most,
                        .iterations = offload_allocate_host(offload, record_bytes),
                        .x = host_b + size};
  memcpy(host_b, lab_matrix(lab)->mesh->potential, (size_t)bytes);
  offload_join(offload, host_b, b, bytes, SENT);
  offload_join(offload, solver->x, solver->arrays.x, bytes, FETCHED);
  return true;
}

// Returns when they are done, and the host has their dot products. The start is iteration 0.
static bool iterate(Offload *offload, GpuSolver *solver, Range iterations) {
  const Cuda *cuda = offload->cuda;
  const SolverArrays *arrays = &solver->arrays;
  if (!iterations.begin) cuda->solver_stage(offload->device, arrays, STAGE_START, 0);
  for (int64_t i = MAX(iterations.begin, 1); i < iterations.end && !*offload->cancel; i++) {
    gpu_product_queue(offload, solver->product, 0, i == 1);
    cuda->solver_stage(offload->device, arrays, STAGE_AFTER_V, i);
    gpu_product_queue(offload, solver->product, 1, false);
    cuda->solver_stage(offload->device, arrays, STAGE_AFTER_T, i);
  }
  cuda->copy(offload->device, 0, solver->iterations + iterations.begin,
             arrays->iterations + iterations.begin,
             range_length(iterations) * (int64_t)sizeof(Iteration), TO_HOST);
  if (rank_count() == 1) {
    cuda->wait(offload->device);
  } else { // after every iteration, so waking up would cost too much
    offload_pause(offload);
    cuda->spin_until(offload->device, MARK_PAUSED);
  }
  return !*offload->cancel && offload_sound(offload, &(Error){""});
}

void gpu_solve(Offload *offload, GpuSolver *solver, Course *course) {
  // Rounding moves the end by an iteration or so, and any that follow it are wasted.
  // Ranks wait after every product anyway.
  Range queued = {0, rank_count() > 1 ? 2 : MAX(course->iterations, 2)};
  for (int64_t i = 0; i <= solver->max_iterations; i++) {
    if (i == queued.end) queued = (Range){i, i + 1};
    if (i == queued.begin && !iterate(offload, solver, queued)) {
      course->ending = SOLVE_CANCELLED;
      return;
    }
    *course = (Course){(Ending)solver->iterations[i].ending, i, course->history};
    if (rank_count() > 1 && i) {
      course->ending = exchange_ending(course->ending);
      offload_resume(offload);
    }
    course->history[i] = solver->iterations[i].r_r;
    if (course->ending != SOLVE_EXHAUSTED) return;
  }
}
