// BiCGStab's vector operations. The dot products stay on the device, and each thread works out the
// scalars from them for itself. Once a solve has ended, the iterations that follow change nothing.
//
// A dot product has the same bits on every rank: each block leaves its own sum, and the next kernel
// adds those up in a fixed order.
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/instructions.cuh"

#include <cmath>

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;

enum Dot { V_B, T_S, T_T, R_B, R_R };
static_assert(R_R + 1 == SOLVER_DOTS);

__host__ __device__ int64_t blocks_of(const SolverArrays &s) {
  return s.size < int64_t(SOLVER_BLOCKS) * THREADS ? parts_of(s.size, THREADS)
                                                   : int64_t(SOLVER_BLOCKS);
}

#define EACH_OWN(i, s) /* NOLINT(bugprone-macro-parentheses): `i` is being declared */             \
  for (int64_t i = thread_in_grid(); (i) < (s).size; (i) += blocks_of(s) * THREADS)

__device__ void leave_sum(const SolverArrays &s, Dot dot, double own) {
  double *of_warps = static_cast<double *>(block_memory()) + int64_t(dot) * WARPS;
  own = warp_sum(own);
  if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = own;
  __syncthreads();
  if (threadIdx.x) return;
  for (int warp = 1; warp < WARPS; warp++) own += of_warps[warp];
  s.block_sums[dot * SOLVER_BLOCKS + blockIdx.x] = own;
}

// Of the sums that an earlier kernel left. The first thread also stores it.
__device__ double total(const SolverArrays &s, Dot dot, double *stored) {
  double sum = 0;
  for (int64_t block = threadIdx.x % WARP; block < blocks_of(s); block += WARP)
    sum += s.block_sums[int64_t(dot) * SOLVER_BLOCKS + block];
  sum = warp_sum(sum);
  if (thread_in_grid() == 0) *stored = sum;
  return sum;
}

__device__ bool has_ended(const Iteration *now) { return now[-1].ending != SOLVE_EXHAUSTED; }
__device__ double ratio(double over, double under) { return under == 0 ? 0 : over / under; }

__global__ void start(SolverArrays s, Iteration * /*now*/) {
  double b_b = 0;
  EACH_OWN (i, s) {
    s.x[i] = 0;
    s.p[i] = s.r[i] = s.b[i];
    b_b += s.b[i] * s.b[i];
  }
  leave_sum(s, R_R, b_b);
}

__global__ void note_start(SolverArrays s, Iteration *now) {
  const double b_b = total(s, R_R, &now->r_r);
  if (thread_in_grid()) return;
  now->r_b = b_b;
  now->ending = SOLVE_EXHAUSTED;
}

__global__ void weigh_v(SolverArrays s, Iteration * /*now*/) {
  double v_b = 0;
  EACH_OWN (i, s) v_b += s.v[i] * s.b[i];
  leave_sum(s, V_B, v_b);
}

// r holds s in the middle of an iteration.
__global__ void go_half_way(SolverArrays s, Iteration *now) {
  if (has_ended(now)) return;
  const double alpha = ratio(now[-1].r_b, total(s, V_B, &now->v_b));
  EACH_OWN (i, s) s.r[i] -= alpha * s.v[i];
}

__global__ void weigh_t(SolverArrays s, Iteration * /*now*/) {
  double t_s = 0, t_t = 0;
  EACH_OWN (i, s) {
    t_s += s.t[i] * s.r[i];
    t_t += s.t[i] * s.t[i];
  }
  leave_sum(s, T_S, t_s);
  leave_sum(s, T_T, t_t);
}

__global__ void advance(SolverArrays s, Iteration *now) {
  if (has_ended(now)) return;
  const double t_s = total(s, T_S, &now->t_s), zeta = ratio(t_s, total(s, T_T, &now->t_t)),
               alpha = ratio(now[-1].r_b, now->v_b);
  double r_b = 0, r_r = 0;
  EACH_OWN (i, s) {
    s.x[i] += alpha * s.p[i] + zeta * s.r[i];
    const double r = s.r[i] -= zeta * s.t[i];
    r_b += r * s.b[i];
    r_r += r * r;
  }
  leave_sum(s, R_B, r_b);
  leave_sum(s, R_R, r_r);
}

__global__ void turn(SolverArrays s, Iteration *now) {
  if (has_ended(now)) {
    if (thread_in_grid() == 0) now->ending = now[-1].ending;
    return;
  }
  const double r_b = total(s, R_B, &now->r_b), r_r = total(s, R_R, &now->r_r),
               alpha = ratio(now[-1].r_b, now->v_b), zeta = ratio(now->t_s, now->t_t);
  const Ending ending = !std::isfinite(r_r)                        ? SOLVE_NOT_FINITE
                        : r_r <= s.tol * s.tol * s.iterations->r_r ? SOLVE_CONVERGED
                        : alpha == 0 || zeta == 0 || r_b == 0      ? SOLVE_BROKE_DOWN
                                                                   : SOLVE_EXHAUSTED;
  if (thread_in_grid() == 0) now->ending = ending;
  if (ending != SOLVE_EXHAUSTED) return;
  const double beta = r_b / now[-1].r_b * (alpha / zeta);
  EACH_OWN (i, s) s.p[i] = s.r[i] + beta * (s.p[i] - zeta * s.v[i]);
}

} // namespace

void device_solver_stage(Device *device, const SolverArrays *arrays, SolverStage stage,
                         int64_t iteration) {
  void (*const kernels[][4])(SolverArrays, Iteration *) = {
      {start, note_start}, {weigh_v, go_half_way}, {weigh_t, advance, turn}};
  for (auto *kernel = kernels[stage]; *kernel; kernel++)
    launch(device, {blocks_of(*arrays), THREADS, 0, sizeof(double[SOLVER_DOTS][WARPS])}, *kernel,
           *arrays, arrays->iterations + iteration);
}
