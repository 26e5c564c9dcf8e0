// How the leaves are handed to a GPU, and what that asks of it.
#include "engine/workloads/hmatrix/hmatrix.h"

#include "engine/plan/sizes.h"

#include <math.h>

enum { SINGLE_STREAMS = 5, GROUPED_STREAMS = 3, GROUPED_COUNT = 5000, PANELS_FOR_A_GEMV = 50 };

// A mesh has about as many GEMVs as panels, so this gives some 60 batches. With far fewer, the few
// large leaves would set the size of many small ones. Grouped batches hold like sizes anyway.
int64_t auto_batch_count(Batching batching, int64_t panels) {
  return batching == BATCH_PADDED || batching == BATCH_VARIABLE
             ? divide_up(panels, PANELS_FOR_A_GEMV)
             : GROUPED_COUNT;
}

bool plan_batches(Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  BatchPlan *batches = &matrix_plan(plan)->batches;
  batches->batching = plan->impl == IMPL_BLAS    ? BATCH_SINGLE
                      : plan->impl == IMPL_PLAIN ? BATCH_PLAIN
                                                 : (Batching)settings_choice(asked, KNOB_BATCH);
  bool single = batches->batching == BATCH_SINGLE,
       concurrent = single || batches->batching == BATCH_GROUPED;
  int64_t streams = single ? SINGLE_STREAMS : GROUPED_STREAMS;
  batches->batch_count = auto_batch_count(batches->batching, matrix_plan(plan)->mesh.panels);
  if (!settings_is_default(asked, KNOB_BATCH_COUNT) &&
      !plan_count(plan, KNOB_BATCH_COUNT, 1, INT32_MAX, &batches->batch_count, error))
    return false;
  if (!settings_is_default(asked, KNOB_STREAMS) &&
      !plan_count(plan, KNOB_STREAMS, 1, MOST_STREAMS, &streams, error))
    return false;
  batches->streams = concurrent ? (int)streams : 1;
  if (!plan->gpu.mode) return true;

  if (single && plan->type != TYPE_F64)
    return refuse(error, asked, plan->impl == IMPL_BLAS ? KNOB_IMPL : KNOB_BATCH,
                  "cuBLAS cannot sum an f32 matrix in f64");
  plan->gpu.uses_cublas = single;
  if (batches->batch_count) plan_resolve_count(plan, KNOB_BATCH_COUNT, batches->batch_count);
  plan_resolve_count(plan, KNOB_STREAMS, batches->streams);
  if (single) settings_put(&plan->resolved, KNOB_BATCH, "single");
  if (plan->impl != IMPL_TUNED && !settings_is_default(asked, KNOB_BATCH))
    plan_note_inert(plan, KNOB_BATCH, text("--batch changes nothing: only --impl tuned uses it."));
  if (!concurrent && !settings_is_default(asked, KNOB_STREAMS))
    plan_note_inert(
        plan, KNOB_STREAMS,
        text("--streams changes nothing: only --batch single and --batch grouped use it."));
  return true;
}

// More pieces hide more of the copies, but each costs launches, and a round of MPI. The streams of
// BATCH_SINGLE have their sums only at the end.
int batch_pieces(const Plan *plan, double bytes, bool shared) {
  if (matrix_plan(plan)->batches.batching == BATCH_SINGLE) return 1;
  int most = gpu_most_pieces(&plan->gpu, bytes);
  return plan->gpu.mode == GPU_COPY ? most : shared ? MIN(most, 2) : 1;
}

// Fits to the built-in spheres. The waste is good only to a factor of two.
static void estimate_batches(const BatchPlan *plan, double panels, int parts, GpuDemand *gpu) {
  double gemvs = 1.15 * panels, levels = log2(1 + panels / 1000), busy_blocks = 1.4 * panels,
         by_count = ceil(gemvs / (double)MAX(plan->batch_count, 1));
  switch (plan->batching) {
  case BATCH_FUSED: gpu->batches = 2 * parts; break;
  case BATCH_PLAIN: gpu->batches = 3 * parts, gpu->wasted = NAN; break;
  case BATCH_SINGLE: gpu->batches = round(gemvs), gpu->wasted = NAN; break;
  case BATCH_GROUPED: gpu->batches = by_count + round(4 * levels) * parts; break;
  case BATCH_PADDED:
    gpu->batches = by_count + 2 * parts;
    gpu->wasted = levels / (1 + levels);
    break;
  case BATCH_VARIABLE:
    gpu->batches = by_count + 2 * parts;
    gpu->idle_blocks = 0.4 * levels * panels;
    gpu->wasted = gpu->idle_blocks / (gpu->idle_blocks + busy_blocks);
    break;
  }
}

static bool has_counted(const Snapshot *seen, const Plan *plan) {
  return seen && seen->source == SOURCE_MEASURED && seen->offload.launches &&
         settings_equal(&seen->asked, &plan->asked);
}

void demand_batches(Plan *plan, int64_t panels, const Snapshot *seen) {
  static const double solver_launches = 2.5; // of its vectors' kernels, for each product
  Demand *demand = &plan->demand;
  GpuDemand *gpu = &demand->gpu;
  BatchPlan batches = matrix_plan(plan)->batches;
  int cards = plan->gpu.card_count;
  double vector = (double)panels * sizeof(double);
  if (!batches.batch_count) batches.batch_count = auto_batch_count(batches.batching, panels);
  plan_transfers(plan, demand->footprint + vector, vector);
  gpu->pieces = batch_pieces(plan, demand->footprint / cards, cards > 1);
  estimate_batches(&batches, (double)panels, cards * gpu->pieces, gpu);
  bool wasteful = batches.batching == BATCH_PADDED || batches.batching == BATCH_VARIABLE;
  if (has_counted(seen, plan)) {
    gpu->batches = (double)seen->offload.launches;
    gpu->wasted = seen->offload.wasted;
    gpu->idle_blocks = seen->offload.idle_blocks;
  } else if (wasteful && !(settings_is_default(&plan->asked, KNOB_BATCH_COUNT) &&
                           settings_is_default(&plan->asked, KNOB_SORT))) {
    demand->lacking = "batches of another count or order";
    gpu->batches = 0;
  }
  if (batches.batching == BATCH_PADDED) gpu->padding = gpu->wasted / (1 - gpu->wasted);
  // Each card clears its y first.
  gpu->launches = gpu->batches + cards + (demand->further_passes == 0 ? 0 : solver_launches);
}
