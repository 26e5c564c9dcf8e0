// Whether the work goes to a GPU, and how. If one can be had is known only once CUDA has started.
#include "engine/plan/stages.h"

#include <math.h>

static void note_idle_knobs(const Machine *machine, Plan *plan) {
  EACH_KNOB (knob)
    if (knob_applies(knob, plan->workload) && knob_is_idle(&plan->asked, knob) &&
        !settings_is_default(&plan->asked, knob))
      plan_note_inert(plan, knob,
                      text("--%s changes nothing: it has an effect only %s.", knobs[knob].name,
                           plan->gpu.mode ? "on the CPUs" : "with --gpu resident or --gpu copy"));
  if (plan->gpu.mode == GPU_RESIDENT && !plan->gpu.pinned && !machine->rank.other_ranks)
    plan_note_inert(plan, KNOB_HOST_MEMORY,
                    text("--host-memory changes nothing: with --gpu resident, no data is "
                         "copied during the measurement."));
}

bool plan_gpu(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  GpuPlan *gpu = &plan->gpu;
  gpu->mode = (GpuMode)settings_choice(asked, KNOB_GPU);
  gpu->pinned = settings_is_default(asked, KNOB_HOST_MEMORY);
  gpu->uses_cublas = plan->impl == IMPL_BLAS;
  if (!knob_applies(KNOB_GPU, plan->workload)) return true;
  if (gpu->mode && machine->modelled && (!machine->profile || isnan(machine->profile->gpu.gbs)))
    return refuse(error, asked, KNOB_GPU, "%s",
                  !machine->gpu_count ? "this modelled machine has no GPU"
                  : machine->profile  ? "the profile lists GPUs, but has no \"gpu_gbs\""
                                      : "a topology file has no performance figures for its GPUs; "
                                        "give --machine a profile instead");
  if (gpu->mode && !machine->modelled && !cuda_calls())
    return refuse(error, asked, KNOB_GPU,
                  "this build has no GPU support: it was made without the CUDA toolkit");
  note_idle_knobs(machine, plan);
  return true;
}

// To the thread that drives it. The ranks of a host have shared the cards out already.
static int nearest_device(const Machine *machine, const Plan *plan) {
  if (machine->rank.neighbours) return machine->rank.gpu;
  IdSet cpus = plan_thread_cpus(machine, plan, 0);
  return card_nearest(machine, machine_home(machine, idset_next(&cpus, -1)));
}

static bool read_devices(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  GpuPlan *gpu = &plan->gpu;
  gpu->card_count =
      parse_id_list(settings_get(asked, KNOB_DEVICE), gpu->devices, MOST_DEVICES, error);
  if (gpu->card_count < 1)
    return refuse(error, asked, KNOB_DEVICE,
                  "expected auto, all, or up to %d numbers such as 0,2-3", MOST_DEVICES);
  IdSet named = {0};
  for (int i = 0; i < gpu->card_count; i++) {
    idset_add(&named, gpu->devices[i]);
    if (gpu->mode && machine->modelled && gpu->devices[i] >= card_count(machine))
      return refuse(error, asked, KNOB_DEVICE, "this modelled machine has %d GPU%s, counted from 0",
                    card_count(machine), plural(card_count(machine)));
  }
  return idset_count(&named) == gpu->card_count ||
         refuse(error, asked, KNOB_DEVICE, "it names a GPU twice");
}

bool plan_devices(const Machine *machine, Plan *plan, Error *error) {
  GpuPlan *gpu = &plan->gpu;
  if (!knob_applies(KNOB_GPU, plan->workload)) return true;
  if (settings_is(&plan->asked, KNOB_DEVICE, "all")) {
    gpu->card_count = MAX(card_count(machine), 1); // which then tells why there is none
    for (int i = 0; i < gpu->card_count; i++) gpu->devices[i] = i;
    if (gpu->mode && gpu->card_count > 1)
      settings_put(&plan->resolved, KNOB_DEVICE, text("0-%d", gpu->card_count - 1).s);
  } else if (settings_is_default(&plan->asked, KNOB_DEVICE)) {
    gpu->card_count = 1;
    gpu->devices[0] = gpu->mode ? nearest_device(machine, plan) : 0;
  } else if (!read_devices(machine, plan, error)) {
    return false;
  }
  if (gpu->card_count == 1 && (gpu->mode || !settings_is(&plan->asked, KNOB_DEVICE, "all")))
    plan_resolve_count(plan, KNOB_DEVICE, *gpu->devices);
  gpu->device = card_at(machine, *gpu->devices).device;
  return true;
}

// A real card is asked what it has free.
bool plan_fits_gpu(const Machine *machine, const Plan *plan, Error *error) {
  double needed = demand_gpu_bytes(&plan->demand) / MAX(plan->gpu.card_count, 1),
         room = plan->gpu.device.limits.bytes;
  return !plan->gpu.mode || !machine->modelled || !(needed > room) ||
         fail(error, "this needs %s of a GPU's memory, and it has %s", bytes_text(needed).s,
              bytes_text(room).s);
}

// The size of the L2 cache tells that of the card. Copies from pageable memory overlap with
// nothing.
int gpu_most_pieces(const GpuPlan *gpu, double bytes) {
  double pieces = bytes / gpu->device.limits.l2_bytes;
  return gpu->pinned && pieces >= 1 ? (int)fmin(pieces, MOST_PIECES) : 1;
}

void plan_transfers(Plan *plan, double sent, double fetched) {
  const GpuPlan *gpu = &plan->gpu;
  GpuDemand *demand = &plan->demand.gpu;
  *demand = gpu->mode == GPU_COPY
                ? (GpuDemand){sent, fetched, .pieces = gpu_most_pieces(gpu, sent / gpu->card_count)}
                : (GpuDemand){.pieces = 1};
  demand->launches = demand->pieces * gpu->card_count;
}
