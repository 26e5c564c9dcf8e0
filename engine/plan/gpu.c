// Whether the work goes to a GPU, and how. If one can be had is known only once CUDA has started.
#include "engine/plan/stages.h"

#include "kernels/cuda/cuda.h"

#include <math.h>

enum { SINGLE_STREAMS = 5, GROUPED_STREAMS = 3 };

static void note_idle_knobs(Plan *plan) {
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
    if (knob_applies(knob, plan->workload) && knob_is_idle(&plan->asked, knob) &&
        !settings_is_default(&plan->asked, knob))
      notes_add(&plan->notes, text("%s changes nothing: it acts only %s.", knobs[knob].name,
                                   plan->gpu.mode ? "on the CPUs" : "with gpu resident or copy"));
  if (plan->gpu.mode == GPU_RESIDENT && !plan->gpu.pinned)
    notes_add(&plan->notes, text("host-memory changes nothing: gpu resident copies in no step."));
}

static bool plan_batches(Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  GpuPlan *gpu = &plan->gpu;
  gpu->batching = plan->impl == IMPL_BLAS    ? BATCH_SINGLE
                  : plan->impl == IMPL_PLAIN ? BATCH_PLAIN
                                             : (Batching)settings_choice(asked, KNOB_BATCH);
  int64_t streams = gpu->batching == BATCH_SINGLE ? SINGLE_STREAMS : GROUPED_STREAMS;
  if (!plan_count(plan, KNOB_BATCH_COUNT, 1, INT32_MAX, &gpu->batch_count, error) ||
      !(settings_is_default(asked, KNOB_STREAMS) ||
        plan_count(plan, KNOB_STREAMS, 1, MOST_STREAMS, &streams, error)))
    return false;
  bool concurrent = gpu->batching == BATCH_SINGLE || gpu->batching == BATCH_GROUPED;
  gpu->streams = concurrent ? (int)streams : 1;
  if (!gpu->mode || !knob_applies(KNOB_BATCH, plan->workload)) return true;

  plan_resolve_count(plan, KNOB_BATCH_COUNT, gpu->batch_count);
  plan_resolve_count(plan, KNOB_STREAMS, gpu->streams);
  if (gpu->batching == BATCH_SINGLE) settings_put(&plan->resolved, KNOB_BATCH, "single");
  if (plan->impl != IMPL_TUNED && !settings_is_default(asked, KNOB_BATCH))
    notes_add(&plan->notes, text("batch changes nothing: only impl tuned uses it."));
  if (!concurrent && !settings_is_default(asked, KNOB_STREAMS))
    notes_add(&plan->notes, text("streams changes nothing: only batch single and grouped use it."));
  return gpu->batching != BATCH_SINGLE || plan->type == TYPE_F64 ||
         refuse(error, asked, plan->impl == IMPL_BLAS ? KNOB_IMPL : KNOB_BATCH,
                "cuBLAS cannot sum an f32 matrix in f64");
}

static bool plan_devices(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  GpuPlan *gpu = &plan->gpu;
  if (settings_is(asked, KNOB_DEVICE, "all")) return true;
  gpu->devices[0] = machine->rank.gpu;
  gpu->device_count =
      settings_is_default(asked, KNOB_DEVICE)
          ? 1
          : parse_id_list(settings_get(asked, KNOB_DEVICE), gpu->devices, MOST_DEVICES, error);
  if (gpu->device_count < 1)
    return refuse(error, asked, KNOB_DEVICE,
                  "expected auto, all, or up to %d numbers such as 0,2-3", MOST_DEVICES);
  IdSet named = {0};
  for (int i = 0; i < gpu->device_count; i++) idset_add(&named, gpu->devices[i]);
  if (gpu->device_count == 1) plan_resolve_count(plan, KNOB_DEVICE, *gpu->devices);
  return idset_count(&named) == gpu->device_count ||
         refuse(error, asked, KNOB_DEVICE, "it names a GPU twice");
}

bool plan_gpu(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  GpuPlan *gpu = &plan->gpu;
  gpu->mode = (GpuMode)settings_choice(asked, KNOB_GPU);
  gpu->pinned = settings_is_default(asked, KNOB_HOST_MEMORY);
  if (gpu->mode && machine->modelled && (!machine->profile || isnan(machine->profile->gpu_gbs)))
    return refuse(error, asked, KNOB_GPU, "%s",
                  machine->gpu_count
                      ? "a topology has no figures for its GPUs; model a profile instead"
                      : "this modelled machine has no GPU");
  if (gpu->mode && !machine->modelled && !cuda_calls())
    return refuse(error, asked, KNOB_GPU,
                  "this build has no GPU support: it was made without the CUDA toolkit");
  if (!plan_devices(machine, plan, error)) return false;
  note_idle_knobs(plan);
  return plan_batches(plan, error);
}
