// gemv and bicgstab: the same H-matrix.
#include "engine/plan/stages.h"
#include "engine/plan/workload.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_PANELS = 20000, FEWEST_PANELS = 2 };

// Numbers stored for each panel grow with the logarithms of the size and of the accuracy. This is
// a fit to the built-in spheres, for refusing early; assembly keeps count of the real bytes.
static double numbers_stored(Impl impl, double eps, int64_t panels) {
  double row =
      (impl == IMPL_TUNED ? 200 : 260) * log2(1 + (double)panels / 128) * pow(log10(eps) / -6, 1.3);
  return (double)panels * fmin((double)panels, row);
}

static double estimated_bytes(const Plan *plan, int64_t panels) {
  return numbers_stored(plan->impl, plan->matrix.eps, panels) * type_bytes(plan->type);
}

static int64_t default_panels(const Machine *machine, const Plan *plan) {
  double caches = machine_cache_bytes(machine, &machine->usable, LEVEL_LLC);
  int64_t panels = DEFAULT_PANELS;
  // Every type and implementation gets as many panels, so that their trials differ in one way only.
  while (8 * numbers_stored(IMPL_TUNED, plan->matrix.eps, panels) < 4 * caches &&
         2 * panels <= PANEL_LIMIT)
    panels *= 2;
  while (8 * numbers_stored(IMPL_PLAIN, plan->matrix.eps, panels) > plan_default_bytes(machine) &&
         panels > 100)
    panels /= 2;
  return panels;
}

static bool plan_accuracy(const Plan *plan, KnobId knob, double least, double *value,
                          Error *error) {
  return (parse_real(settings_get(&plan->asked, knob), value) && *value >= least &&
          *value <= 0.1) ||
         refuse(error, &plan->asked, knob, "expected %s", knobs[knob].free_form);
}

static bool plan_mesh(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  MatrixPlan *matrix = &plan->matrix;
  int body = settings_choice(asked, KNOB_MESH);
  matrix->body = body < 0 ? BODY_FILE : (Body)body;
  if (matrix->body == BODY_FILE) {
    matrix->path = settings_get(asked, KNOB_MESH);
    plan->data_bytes = NAN;
    if (!strpbrk(matrix->path, "./")) return refuse_form(error, asked, KNOB_MESH);
    return settings_is_default(asked, KNOB_SIZE) ||
           refuse(error, asked, KNOB_SIZE, "a mesh file has its own size");
  }
  if (settings_is_default(asked, KNOB_SIZE))
    matrix->panels = default_panels(machine, plan);
  else if (!plan_count(plan, KNOB_SIZE, FEWEST_PANELS, PANEL_LIMIT, &matrix->panels, error))
    return false;
  plan_resolve_count(plan, KNOB_SIZE, matrix->panels);
  plan->data_bytes = estimated_bytes(plan, matrix->panels) / (1 + machine->rank.other_ranks);
  plan->workspace_bytes = (double)matrix->panels * plan->threads * sizeof(double);
  return true;
}

static bool plan_matrix(const Machine *machine, Plan *plan, Error *error) {
  MatrixPlan *matrix = &plan->matrix;
  plan->step_bytes = NAN;
  plan->flops_per_byte = 2.0 / type_bytes(plan->type);
  matrix->sort = (Sort)settings_choice(&plan->asked, KNOB_SORT);
  if (plan->impl == IMPL_BLAS && plan->type == TYPE_F32)
    return refuse(error, &plan->asked, KNOB_IMPL, "BLAS cannot sum an f32 matrix in f64");
  if (!plan_accuracy(plan, KNOB_EPS, 1e-12, &matrix->eps, error) ||
      !plan_accuracy(plan, KNOB_TOL, 1e-15, &matrix->tol, error) ||
      !plan_count(plan, KNOB_MAX_ITERATIONS, 1, 1000000, &matrix->max_iterations, error))
    return false;
  plan_resolve_count(plan, KNOB_MAX_ITERATIONS, matrix->max_iterations);
  return plan_mesh(machine, plan, error);
}

static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  static const int sizes[] = {1000, 5000, 50000, 100000};
  for (int i = 0; knob == KNOB_SIZE && i < COUNT_OF(sizes); i++)
    if (estimated_bytes(plan, sizes[i]) <= plan_default_bytes(machine))
      ladder_add(ladder, text("%d", sizes[i]).s);
}

const Workload matrix_workload = {.plan = plan_matrix, .suggest = suggest};
