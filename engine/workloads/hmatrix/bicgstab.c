// Solves A x = b for the charge density, by BiCGStab. A step is one whole solve from x = 0.
// The matrix is stored with its columns scaled, so the density is x over their divisors.
//
// Every worker runs the whole algorithm on its own rows of the vectors. They all see the same sums,
// so they all take the same branches.
#include "engine/workloads/hmatrix/gpu_solve.h"
#include "engine/workloads/hmatrix/product.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Two dot products are always summed together.
typedef struct {
  alignas(CACHE_LINE) double first;
  double second;
} Pair;

typedef struct {
  Product product;
  int threads;
  double tol;
  int64_t max_iterations;
  double *x, *r, *p, *v, *t; // r holds s in the middle of an iteration, and b serves as r0
  Pair *parts, total;
  GpuSolver gpu;
  int64_t products;
  Ending agreed; // between the ranks
  Course course;
  SolverFacts facts; // of the last solve that was checked
} Solver;

static void add_parts(void *context) {
  Solver *solver = context;
  solver->total = (Pair){0};
  for (int i = 0; i < solver->threads; i++) {
    solver->total.first += solver->parts[i].first;
    solver->total.second += solver->parts[i].second;
  }
}

// Turns a worker's sums into the team's. False if cancelled.
static bool sum_up(Solver *solver, Worker *worker, Pair *sums) {
  solver->parts[worker->index] = *sums;
  bool going = barrier_wait(worker->everyone, worker, add_parts, solver);
  *sums = solver->total;
  return going;
}

// out = A in, with (out, other) and (out, out).
static bool multiply(Solver *solver, Worker *worker, const double *in, double *out,
                     const double *other, Pair *sums) {
  if (!worker->index) solver->products++;
  if (!worker_meet(worker) || !product_apply(&solver->product, worker, in, out)) return false;
  Range own = product_rows(&solver->product, worker);
  double with_other = 0, with_itself = 0;
#pragma omp simd reduction(+ : with_other, with_itself)
  for (int64_t i = own.begin; i < own.end; i++) {
    with_other += out[i] * other[i];
    with_itself += out[i] * out[i];
  }
  *sums = (Pair){with_other, with_itself};
  return sum_up(solver, worker, sums);
}

// x += alpha p + zeta s and r = s - zeta t, with (r, b) and (r, r), in one pass.
static bool advance(Solver *solver, Worker *worker, double alpha, double zeta, Pair *sums) {
  const double *b = solver->product.matrix->mesh->potential, *p = solver->p, *t = solver->t;
  double *x = solver->x, *r = solver->r, with_b = 0, with_itself = 0;
  Range own = product_rows(&solver->product, worker);
#pragma omp simd reduction(+ : with_b, with_itself)
  for (int64_t i = own.begin; i < own.end; i++) {
    x[i] += alpha * p[i] + zeta * r[i];
    r[i] -= zeta * t[i];
    with_b += r[i] * b[i];
    with_itself += r[i] * r[i];
  }
  *sums = (Pair){with_b, with_itself};
  return sum_up(solver, worker, sums);
}

static void ask_other_ranks(void *ending) {
  *(Ending *)ending = exchange_ending(*(Ending *)ending);
}

static Ending agree(Solver *solver, Worker *worker, Ending ending) {
  if (!solver->product.exchange) return ending;
  if (!worker->index) solver->agreed = ending;
  Activity before = worker_turn_to(worker, ACTIVITY_MPI);
  bool going = barrier_wait(worker->everyone, worker, ask_other_ranks, &solver->agreed);
  worker_turn_to(worker, before);
  return going ? solver->agreed : SOLVE_CANCELLED;
}

static Ending solve(Solver *solver, Worker *worker, int64_t *iterations) {
  const double *b = solver->product.matrix->mesh->potential;
  double *x = solver->x, *r = solver->r, *p = solver->p, *v = solver->v, *t = solver->t;
  Range own = product_rows(&solver->product, worker);
  for (int64_t i = own.begin; i < own.end; i++) {
    x[i] = t[i] = 0;
    r[i] = p[i] = b[i];
  }
  Pair sums;
  if (!advance(solver, worker, 0, 0, &sums)) return SOLVE_CANCELLED;
  double rho = sums.first, goal = solver->tol * solver->tol * sums.second;
  if (!worker->index) solver->course.history[0] = sums.second;
  while (*iterations < solver->max_iterations) {
    if (!multiply(solver, worker, p, v, b, &sums)) return SOLVE_CANCELLED;
    double alpha = sums.first == 0 ? 0 : rho / sums.first;
    for (int64_t i = own.begin; i < own.end; i++) r[i] -= alpha * v[i];

    if (!multiply(solver, worker, r, t, r, &sums)) return SOLVE_CANCELLED;
    double zeta = sums.second == 0 ? 0 : sums.first / sums.second;
    if (!advance(solver, worker, alpha, zeta, &sums)) return SOLVE_CANCELLED;
    ++*iterations;
    if (!worker->index) solver->course.history[*iterations] = sums.second;
    Ending ending = agree(solver, worker,
                          !isfinite(sums.second)                       ? SOLVE_NOT_FINITE
                          : sums.second <= goal                        ? SOLVE_CONVERGED
                          : alpha == 0 || zeta == 0 || sums.first == 0 ? SOLVE_BROKE_DOWN
                                                                       : SOLVE_EXHAUSTED);
    if (ending != SOLVE_EXHAUSTED) return ending;
    double beta = sums.first / rho * (alpha / zeta);
    rho = sums.first;
    for (int64_t i = own.begin; i < own.end; i++) p[i] = r[i] + beta * (p[i] - zeta * v[i]);
  }
  return SOLVE_EXHAUSTED;
}

static void step(Worker *worker, void *state) {
  Solver *solver = state;
  int64_t iterations = 0;
  Activity before = worker_turn_to(worker, ACTIVITY_VECTORS);
  Ending ending = solve(solver, worker, &iterations);
  worker_turn_to(worker, before);
  if (worker->index) return;
  solver->course.ending = ending;
  solver->course.iterations = iterations;
}

static void launch(Offload *offload, void *state) {
  Solver *solver = state;
  gpu_solve(offload, &solver->gpu, &solver->course);
  solver->products += 2 * solver->course.iterations;
}

static bool prepare(Lab *lab, void *state) {
  Solver *solver = state;
  if (!product_prepare(lab, &solver->product)) return false;
  solver->threads = lab->plan->threads;
  solver->tol = matrix_plan(lab->plan)->tol;
  solver->max_iterations = matrix_plan(lab->plan)->max_iterations;
  solver->parts = allocate(solver->threads, sizeof(Pair));
  solver->course.history = allocate(solver->max_iterations + 1, sizeof(double));
  double **vectors[] = {&solver->x, &solver->r, &solver->p, &solver->v, &solver->t};
  int64_t stride = vector_room(lab_matrix(lab));
  double *all = allocate(COUNT_OF(vectors) * stride, sizeof(double));
  for (int i = 0; i < COUNT_OF(vectors); i++) *vectors[i] = all + i * stride;
  return !lab->offload || gpu_solver_prepare(lab, &solver->product.gpu, &solver->gpu);
}

static Work count(void *state, int64_t steps) {
  Solver *solver = state;
  Work work = product_work(&solver->product, solver->products);
  (void)steps; // solves differ in their iterations, so it is the products that are counted
  solver->products = 0;
  return work;
}

// The iteration's own residual can drift from the true one, b - A x.
static SolverFacts gather_facts(const Solver *solver) {
  const Mesh *mesh = solver->product.matrix->mesh;
  const double *divisors = solver->product.matrix->divisors;
  double left = 0, all = 0, charge = 0;
  for (int i = 0; i < mesh->count; i++) {
    left = hypot(left, mesh->potential[i] - solver->product.y[i]);
    all = hypot(all, mesh->potential[i]);
    if (mesh->potential[i] > 0)
      charge += solver->x[i] / divisors[i] * triangle_area(&mesh->panels[i]);
  }
  bool converged = solver->course.ending == SOLVE_CONVERGED && left / all <= 1.01 * solver->tol;
  SolverFacts facts = {.converged = converged,
                       .iterations = solver->course.iterations,
                       .residual = left / all,
                       .charge = charge,
                       .known_charge = mesh->known_charge,
                       .residual_count = (int)MIN(solver->course.iterations + 1, RESIDUAL_POINTS)};
  for (int i = 0; i < facts.residual_count; i++)
    facts.residuals[i] =
        sqrt(solver->course
                 .history[i * solver->course.iterations / MAX(facts.residual_count - 1, 1)]) /
        all;
  return facts;
}

// No type is sure to get further, but a tolerance well above the residual of a stall is reached.
static Text remedy_for(const Solver *solver) {
  if (solver->course.ending == SOLVE_EXHAUSTED) return text("; raise --max-iterations or --tol");
  if (solver->course.ending != SOLVE_CONVERGED) return (Text){""};
  double reachable = pow(10, ceil(log10(solver->facts.residual)) + 1);
  return reachable <= 0.1 ? text("; raise --tol to %g", reachable) : text("; raise --tol");
}

static bool verify(Lab *lab, void *state) {
  static const char *const causes[] = {
      [SOLVE_CONVERGED] = "stalled because of rounding errors",
      [SOLVE_EXHAUSTED] = "did not converge",
      [SOLVE_BROKE_DOWN] = "broke down on a zero divisor",
      [SOLVE_NOT_FINITE] = "met a number that is not finite",
      [SOLVE_CANCELLED] = "was cancelled",
  };
  Solver *solver = state;
  if (!product_verify(lab, &solver->product) || !lab_step(lab, step, launch, solver)) return false;
  if (lab->offload) memcpy(solver->x, solver->gpu.x, (size_t)solver->product.size * sizeof(double));
  if (!product_take(lab, &solver->product, solver->x)) return false;
  solver->products = 0;
  solver->facts = gather_facts(solver);
  if (solver->facts.converged) return true;
  const Course *course = &solver->course;
  return fail(&lab->error,
              "BiCGStab %s: after %" PRId64 " iteration%s the residual is %.2g, not %.2g%s%s",
              causes[course->ending], course->iterations, plural(course->iterations),
              solver->facts.residual, solver->tol, remedy_for(solver).s,
              matrix_plan(lab->plan)->mesh.path
                  ? ". If the mesh has bodies whose faces overlap, merge them first"
                  : "");
}

static void report(const void *state, Snapshot *snapshot) {
  const Solver *solver = state;
  product_report(&solver->product, snapshot);
  if (solver->facts.iterations) ((HMatrixFacts *)snapshot->facts)->solver = solver->facts;
}

static void release(void *state) {
  Solver *solver = state;
  product_release(&solver->product);
  free(solver->parts);
  free(solver->course.history);
  free(solver->x);
}

const Executor bicgstab_executor = {.state_size = sizeof(Solver),
                                    .prepare = prepare,
                                    .step = step,
                                    .launch = launch,
                                    .count = count,
                                    .verify = verify,
                                    .report = report,
                                    .release = release,
                                    .free_kept = hmatrix_free};
