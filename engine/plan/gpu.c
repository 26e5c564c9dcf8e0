// Whether the work goes to a GPU, and how. If one can be had is known only once CUDA has started.
#include "engine/plan/stages.h"

#include "kernels/cuda/cuda.h"

#include <math.h>

static void note_idle_knobs(Plan *plan) {
  EACH_KNOB (knob)
    if (knob_applies(knob, plan->workload) && knob_is_idle(&plan->asked, knob) &&
        !settings_is_default(&plan->asked, knob))
      plan_note_inert(plan, knob,
                      text("--%s changes nothing: it has an effect only %s.", knobs[knob].name,
                           plan->gpu.mode ? "on the CPUs" : "with --gpu resident or --gpu copy"));
  if (plan->gpu.mode == GPU_RESIDENT && !plan->gpu.pinned)
    plan_note_inert(plan, KNOB_HOST_MEMORY,
                    text("--host-memory changes nothing: with --gpu resident, no data is "
                         "copied during the measurement."));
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
  gpu->uses_cublas = plan->impl == IMPL_BLAS;
  if (!knob_applies(KNOB_GPU, plan->workload)) return true;
  if (gpu->mode && machine->modelled && (!machine->profile || isnan(machine->profile->gpu_gbs)))
    return refuse(error, asked, KNOB_GPU, "%s",
                  machine->gpu_count ? "a topology file has no performance figures for its GPUs; "
                                       "give --machine a profile instead"
                                     : "this modelled machine has no GPU");
  if (gpu->mode && !machine->modelled && !cuda_calls())
    return refuse(error, asked, KNOB_GPU,
                  "this build has no GPU support: it was made without the CUDA toolkit");
  if (!plan_devices(machine, plan, error)) return false;
  note_idle_knobs(plan);
  return true;
}
