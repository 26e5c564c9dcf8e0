// The knobs and the plan that gemv and bicgstab share.
#include "engine/workloads/hmatrix/hmatrix.h"

#include "engine/plan/sizes.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_PANELS = 20000, FEWEST_PANELS = 2 };

static bool check_mesh(const char *path, Error *error) {
  Mesh *mesh = mesh_load(&(MeshSource){.body = BODY_FILE, .path = path}, error);
  bool readable = mesh;
  mesh_free(mesh);
  return readable;
}

// The ranks of a job compare their meshes once they are read, so those may have different names.
// clang-format off
static const Knob own_knobs[] = {
  {"mesh", "surface mesh", .key = 'm', .help = "The shape of the charged object", .path = true,
    .has_own_size = true, .check_file = check_mesh,
    .free_form = "a .pbf, .stl, .obj or .ply file", .choices = {
    {"two-spheres", "spheres of radius 0.25, centres 1 apart, at +1 V and -1 V"},
    {"sphere", "a sphere of radius 1"},
    {"plate", "the unit square, with smaller triangles near its edges"},
    {"cube", "the unit cube, with smaller triangles near its edges"}}},
  {"eps", "accuracy", .help = "The accuracy of the compressed matrix", .numeric = true,
    .must_agree = true, .free_form = "a number from 1e-12 to 0.1", .choices = {
    {"1e-6", "about six digits"},
    {"1e-4", "a smaller, less accurate matrix"},
    {"1e-8", "a larger, more accurate matrix"}}},
  {"tol", "tolerance", .help = "The relative residual at which to stop", .numeric = true,
    .must_agree = true, .free_form = "a number from 1e-15 to 0.1", .choices = {
    {"1e-6", "about six digits"},
    {"1e-4", "fewer iterations"},
    {"1e-10", "more iterations"}}},
  {"max-iterations", .help = "The solver's iteration limit", .numeric = true, .must_agree = true,
    .free_form = "a count", .choices = {
    {"500", "far more than the built-in meshes need"}}},
  {"sort", "leaf order", .help = "The order of the leaves (submatrices)", .must_agree = true,
    .choices = {
    {"auto", "by position, to write few rows of y; groups for GPU batches"},
    {"none", "in the order in which they were created"},
    {"rows", "by their number of rows"},
    {"groups", "in bands of row count, and by column count within a band"}}},
  {"batch", .help = "How submatrices are sent to a GPU", .reach = ACTS_ON_GPU, .choices = {
    {"fused", "as one list of equal tiles"},
    {"single", "one cuBLAS call for each submatrix"},
    {"padded", "in batches of one size, padded with zeros"},
    {"variable", "in batches, each with a grid sized for its largest submatrix"},
    {"grouped", "like variable, with a batch for each range of sizes"}}},
  {"batch-count", .help = "The most submatrices in one batch", .reach = ACTS_ON_GPU,
    .numeric = true, .usual = "5000", .free_form = "a count", .choices = {
    {"auto", "in proportion to the mesh; 5000 for grouped"},
    {"5000", "few GPU launches, but much wasted work"},
    {"500", "more GPU launches, but less wasted work"}}},
  {"streams", .help = "CUDA streams for --batch single or grouped", .reach = ACTS_ON_GPU,
    .numeric = true, .free_form = "a count up to 32", .choices = {
    {"auto", "5 for single, and 3 for grouped"},
    {"1", "the launches run one after another"}}},
  {0}};
// clang-format on

// Numbers stored for each panel grow with the logarithms of the size and of the accuracy. This is
// a fit to the built-in spheres, for refusing early; assembly keeps count of the real bytes.
static double numbers_stored(Impl impl, double eps, int64_t panels) {
  double row =
      (impl == IMPL_TUNED ? 200 : 260) * log2(1 + (double)panels / 128) * pow(log10(eps) / -6, 1.3);
  return (double)panels * fmin((double)panels, row);
}

// The packed figure is a fit too.
static double bytes_per_number(const Plan *plan) {
  const MatrixPlan *matrix = matrix_plan(plan);
  return matrix->packed ? fmax(12.5, -2.5 * log10(matrix->eps)) / 8 : type_bytes(plan->type);
}

static double estimated_bytes(const Plan *plan, int64_t panels) {
  return numbers_stored(plan->impl, matrix_plan(plan)->eps, panels) * bytes_per_number(plan);
}

static int64_t default_panels(const Machine *machine, const Plan *plan) {
  double wanted = plan_uncached_bytes(machine, plan, 0);
  int64_t panels = DEFAULT_PANELS;
  // Every type and implementation gets as many panels, so that their trials differ in one way only.
  while (8 * numbers_stored(IMPL_TUNED, matrix_plan(plan)->eps, panels) < wanted &&
         2 * panels <= PANEL_LIMIT)
    panels *= 2;
  while (8 * numbers_stored(IMPL_PLAIN, matrix_plan(plan)->eps, panels) >
             plan_default_bytes_of(machine, plan) &&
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
  MeshSource *mesh = &matrix_plan(plan)->mesh;
  int body = settings_choice(asked, KNOB_MESH);
  mesh->body = body < 0 ? BODY_FILE : (Body)body;
  if (mesh->body == BODY_FILE) {
    mesh->path = settings_get(asked, KNOB_MESH);
    if (!strpbrk(mesh->path, "./")) return refuse_form(error, asked, KNOB_MESH);
    if (!settings_is_default(asked, KNOB_SIZE))
      return refuse(error, asked, KNOB_SIZE, "a mesh file has its own size");
    return true;
  }
  if (settings_is_default(asked, KNOB_SIZE))
    mesh->panels = default_panels(machine, plan);
  else if (!plan_count(plan, KNOB_SIZE, FEWEST_PANELS, PANEL_LIMIT, &mesh->panels, error))
    return false;
  plan_resolve_count(plan, KNOB_SIZE, mesh->panels);
  return true;
}

static const char *unmodelled(const Plan *plan, double bytes, double products) {
  if (isnan(bytes)) return "a mesh file, until it is assembled";
  return plan->gpu.mode == GPU_COPY && isnan(products) ? "the iterations of a solve" : NULL;
}

// Each of a step's products reads the matrix once, and sums in f64 whatever is stored.
static void set_demand(Plan *plan, double numbers, double bytes, double products) {
  int64_t panels = matrix_plan(plan)->mesh.panels;
  plan->demand = (Demand){.practical_peak = plan->demand.practical_peak,
                          .size = panels,
                          .footprint = bytes,
                          .workspace = (double)panels * plan->threads * sizeof(double),
                          .step = {.flops = 2 * numbers, .bytes = bytes},
                          .access = ACCESS_STREAMS,
                          .exchange = "gathering the result vector y",
                          .modelled = true,
                          .lacking = unmodelled(plan, bytes, products),
                          .reads_only = true,
                          .further_passes = products - 1};
}

// A shift and a mask go with each multiply-add, and take the same units of the core.
static void plan_unpacking(const Machine *machine, Plan *plan) {
  if (!machine->profile) return;
  double share = kernels_for(plan->isa, TYPE_F64)->lanes / 3.0 /
                 kernels_for(machine_best_isa(machine), TYPE_F64)->lanes;
  plan->demand.practical_peak.name = "the cores' rate of unpacking numbers";
  plan->demand.practical_peak.alone = share * machine->profile->core_gflops;
  plan->demand.practical_peak.loaded = share * machine->profile->loaded_core_gflops;
}

static bool check_packing(const Plan *plan, Error *error) {
  if (plan->gpu.mode) return refuse(error, &plan->asked, KNOB_TYPE, "a GPU takes only f64 and f32");
  if (plan->impl != IMPL_TUNED)
    return refuse(error, &plan->asked, KNOB_TYPE, "only --impl tuned can read a packed matrix");
  return true;
}

static bool plan_matrix(const Machine *machine, Plan *plan, double products, Error *error) {
  MatrixPlan *matrix = matrix_plan(plan);
  matrix->packed = is_packed(&plan->asked);
  matrix->sort = (Sort)settings_choice(&plan->asked, KNOB_SORT);
  if (matrix->packed && !check_packing(plan, error)) return false;
  if (plan->impl == IMPL_BLAS && plan->type == TYPE_F32 && !plan->gpu.mode)
    return refuse(error, &plan->asked, KNOB_IMPL, "BLAS cannot sum an f32 matrix in f64");
  if (!plan_accuracy(plan, KNOB_EPS, 1e-12, &matrix->eps, error) ||
      !plan_accuracy(plan, KNOB_TOL, 1e-15, &matrix->tol, error) ||
      !plan_count(plan, KNOB_MAX_ITERATIONS, 1, 1000000, &matrix->max_iterations, error) ||
      !plan_mesh(machine, plan, error) || !plan_batches(plan, error))
    return false;
  plan_resolve_count(plan, KNOB_MAX_ITERATIONS, matrix->max_iterations);
  double bytes = matrix->mesh.path ? NAN : estimated_bytes(plan, matrix->mesh.panels);
  bytes /= 1 + machine->rank.other_ranks;
  set_demand(plan, bytes / bytes_per_number(plan), bytes, products);
  if (plan->gpu.mode) demand_batches(plan, matrix->mesh.panels, NULL);
  if (matrix->packed) plan_unpacking(machine, plan);
  return true;
}

static bool plan_gemv(const Machine *machine, Plan *plan, Error *error) {
  return plan_matrix(machine, plan, 1, error);
}

static bool plan_bicgstab(const Machine *machine, Plan *plan, Error *error) {
  return plan_matrix(machine, plan, NAN, error);
}

// An iteration takes two products.
static void refine(Plan *plan, const Snapshot *seen) {
  const HMatrixFacts *facts = facts_of(seen, &hmatrix_facts);
  if (!facts) return;
  const MatrixFacts *matrix = &facts->matrix;
  double bytes = matrix->panels ? seen->data_bytes : plan->demand.footprint,
         each = matrix->numbers ? (double)matrix->bytes / (double)matrix->numbers
                                : bytes_per_number(plan);
  set_demand(plan, bytes / each, bytes,
             facts->solver.iterations ? 2 * (double)facts->solver.iterations
                                      : 1 + plan->demand.further_passes);
  if (plan->gpu.mode)
    demand_batches(plan, matrix->panels ? matrix->panels : plan->demand.size, seen);
}

static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  static const int sizes[] = {1000, 5000, 50000, 100000};
  for (int i = 0; knob == KNOB_SIZE && i < COUNT_OF(sizes); i++)
    if (estimated_bytes(plan, sizes[i]) <= plan_default_bytes(machine))
      ladder_add(ladder, text("%d", sizes[i]).s);
}

static const Reasons reasons = {
    .on_gpu = poor_batches,
    .cure = {"batch", NULL, "fused", "Cut the submatrices into equal tiles"},
    .offer = offer_packing,
    .refine = refine};

#define ON_AN_HMATRIX                                                                              \
  .metric = &metric_gbs, .knobs = own_knobs, .timed_knobs = "type impl eps tol",                   \
  .optional_choices = "packed", .sizes = "panels", .least_size = 625, .suggest = suggest,          \
  .facts = &hmatrix_facts, .reasons = &reasons

const Workload gemv_workload = {
    .name = "gemv",
    .summary = "a compressed matrix (H-matrix) times a vector",
    .unused_knobs = "tol max-iterations",
    .plan = plan_gemv,
    .executor = &gemv_executor,
    ON_AN_HMATRIX,
};

const Workload bicgstab_workload = {
    .name = "bicgstab",
    .summary = "an iterative solver (BiCGStab) that uses that H-matrix",
    .plan = plan_bicgstab,
    .executor = &bicgstab_executor,
    ON_AN_HMATRIX,
};
