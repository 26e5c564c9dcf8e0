#include "engine/reasons/model/ceilings.h"

#include "engine/plan/workload.h"
#include "engine/reasons/model/model.h"

#include <math.h>

static const double overflows = 2; // of data so many times a cache's size, none stays in it

static bool keeps_its_parts(const Plan *plan) {
  return plan->threads == 1 || plan->schedule == SCHEDULE_STATIC ||
         plan->schedule == SCHEDULE_STEAL;
}

static void find_the_data(Model *model) {
  const Machine *machine = model->machine;
  bool own_caches = keeps_its_parts(model->plan); // or else a chunk is in another core's
  double room[FROM_COUNT] = {own_caches * machine_cache_bytes(machine, &model->cpus, LEVEL_CORE),
                             own_caches * machine_cache_bytes(machine, &model->cpus, LEVEL_L2),
                             machine_cache_bytes(machine, &model->cpus, LEVEL_LLC)},
         missed = 1;
  for (From from = 0; from < FROM_MEMORY && model->plan->axpy.store != STORE_STREAMING; from++) {
    double misses =
        fmax(fmin((model->placed->data_bytes / room[from] - CACHE_FILL) / (overflows - CACHE_FILL),
                  missed),
             0);
    model->from[from] = missed - misses;
    missed = misses;
  }
  model->from[FROM_MEMORY] = missed;
}

static void bound_on_cpus(Model *model, double step_bytes) {
  const Machine *machine = model->machine;
  const Profile *p = model->profile;
  const Plan *plan = model->plan;
  for (int i = 0; i < plan->threads; i++) idset_add(&model->cpus, model->placed->threads[i].cpu);
  double busy = (machine_groups_in(machine, &model->cpus, LEVEL_CORE) - 1) /
                fmax(plan_auto_threads(machine, NULL) - 1, 1),
         peak = p->core_gflops +
                fmin(busy, 1) * (either(p->loaded_core_gflops, p->core_gflops) - p->core_gflops);
  model->flops_gbs =
      peak * 8 / type_bytes(model->reads ? TYPE_F64 : plan->type) / plan->flops_per_byte;
  model->gemm_share =
      model->compute_bound
          ? (p->gemm_gflops +
             fmin(busy, 1) * (either(p->loaded_gemm_gflops, p->gemm_gflops) - p->gemm_gflops)) /
                peak
          : NAN;
  model->moved = plan->axpy.store == STORE_SEPARATE ? 4.0 / 3 : 1;
  if (model->compute_bound && isnan(peak)) lack(model, "the FMA peak");
  if (model->compute_bound && plan->impl == IMPL_TUNED && plan->isa != machine_best_isa(machine))
    lack(model, "narrower vectors");
  if (model->compute_bound && plan->impl == IMPL_PLAIN) lack(model, "the textbook loops");
  if (model->compute_bound && plan->impl == IMPL_TUNED &&
      !settings_is_default(&plan->asked, KNOB_BLOCKS))
    lack(model, "blocks other than auto");
  find_the_data(model);
  bound_by_cores(model, step_bytes);
  bound_by_memory(model);
}

static void bound_on_gpu(Model *model) {
  const Profile *p = model->profile;
  const Plan *plan = model->plan;
  const Snapshot *seen = model->placed;
  if (isnan(p->gpu_gbs))
    lack(model, "a GPU");
  else if (plan->gpu.device_count != 1 && seen->offload.cards != 1)
    lack(model, "several GPUs");
  else if (plan->impl == IMPL_PLAIN)
    lack(model, "the plain kernels");
  else if (model->reads && plan->gpu.batching != BATCH_FUSED)
    lack(model, "other batches than fused");
  add_ceiling(model, p->gpu_gbs, text("the GPU's memory"));
  if (model->compute_bound)
    add_ceiling(model,
                (plan->type == TYPE_F64 ? p->gpu_gflops : p->gpu_f32_gflops) / plan->flops_per_byte,
                text("the GPU's arithmetic"));
  if (plan->gpu.mode != GPU_COPY) return;
  // A solve sends the matrix once, for as many products as it turns out to need.
  double crossing = plan->workload != WORKLOAD_BICGSTAB ? 1
                    : seen->solver.ran                  ? 0.5 / (double)seen->solver.iterations
                                                        : NAN,
         link = (plan->gpu.pinned ? p->link_gbs : p->pageable_link_gbs) / crossing;
  if (isnan(link))
    lack(model, isnan(crossing) ? "the iterations of a solve" : "the link to the GPU");
  add_ceiling(model, 1 / (1 / link + 1 / model->prediction->gbs), text("the link to the GPU"));
}

void add_roofs(const Machine *machine, Prediction *prediction) {
  prediction->profiled = true;
  const Profile *p = machine->profile;
  int cores = plan_auto_threads(machine, NULL),
      nodes = MIN(machine_groups_in(machine, &machine->usable, LEVEL_DOMAIN),
                  machine_usable_nodes(machine));
  double gflops = cores * either(p->loaded_core_gflops, p->core_gflops);
  prediction->roofs[ROOF_MEMORY] = (Roof){MIN(cores * p->core_gbs, nodes * p->node_gbs), gflops};
  if (p->node_threads && divide_up(cores, MAX(nodes, 1)) > p->node_threads)
    prediction->roofs[ROOF_MEMORY].gbs = NAN;
  prediction->roofs[ROOF_L2] = (Roof){cores * p->l2_gbs, gflops};
  prediction->roofs[ROOF_GPU] = (Roof){p->gpu_gbs, p->gpu_gflops};
}

Prediction predict(const Machine *machine, const Plan *plan, const Snapshot *placed) {
  Prediction prediction = {.gbs = INFINITY};
  Model model = {machine,
                 machine->profile,
                 plan,
                 placed,
                 &prediction,
                 workloads[plan->workload]->compute_bound,
                 .reads = isnan(plan->step_bytes)};
  double step_bytes = either(plan->step_bytes, placed->data_bytes);
  if (isnan(step_bytes))
    lack(&model, "a mesh file, until it is assembled");
  else if (plan->gpu.mode)
    bound_on_gpu(&model);
  else
    bound_on_cpus(&model, step_bytes);
  if (*prediction.lacking) {
    prediction.count = 0;
    prediction.gbs = NAN;
  }
  prediction.gflops = prediction.gbs * plan->flops_per_byte;
  prediction.step_seconds =
      plan->workload == WORKLOAD_BICGSTAB ? NAN : step_bytes / prediction.gbs / 1e9;
  add_roofs(machine, &prediction);
  return prediction;
}
