#include "engine/reasons/model/ceilings.h"

#include "engine/reasons/model/model.h"

#include <math.h>

Sources data_sources(const Machine *machine, const Snapshot *placed, double bytes) {
  IdSet cpus = {0};
  for (int i = 0; i < placed->thread_count; i++) idset_add(&cpus, placed->threads[i].cpu);
  if (placed->threads->cpu < 0) cpus = placed->threads->allowed;
  Schedule schedule = (Schedule)settings_choice(&placed->resolved, KNOB_SCHEDULE);
  // Or else a chunk is in another core's.
  bool own_caches =
      placed->thread_count == 1 || schedule == SCHEDULE_STATIC || schedule == SCHEDULE_STEAL;
  double room[FROM_MEMORY] = {0};
  for (From from = own_caches ? FROM_L1 : FROM_L3;
       from < FROM_MEMORY && !placed->demand.past_caches; from++)
    room[from] = cache_room(machine, &cpus, (Level)(LEVEL_CORE + from));
  return sources_of(bytes, room);
}

// Each socket has its own limit of power. From 0 for one core to 1 for all of the busiest socket.
static double socket_load(const Machine *machine, const IdSet *cpus) {
  double sockets = machine_groups_in(machine, &machine->usable, LEVEL_PACKAGE),
         all = ceil(plan_auto_threads(machine, NULL) / sockets),
         used = (double)machine_groups_in(machine, cpus, LEVEL_CORE) /
                machine_groups_in(machine, cpus, LEVEL_PACKAGE);
  return (used - 1) / fmax(all - 1, 1);
}

// A core is slower when all are at work. `busy` goes from 0 for one core to 1 for all.
static double under_load(double alone, double loaded, double busy) {
  return alone + fmin(busy, 1) * (either(loaded, alone) - alone);
}

static void bound_on_cpus(Model *model) {
  const Machine *machine = model->machine;
  const Profile *p = model->profile;
  const Demand *demand = model->demand;
  for (int i = 0; i < model->placed->thread_count; i++)
    idset_add(&model->cpus, model->placed->threads[i].cpu);
  model->sources = data_sources(machine, model->placed, demand->footprint + demand->workspace);
  model->moved = 1 + demand->uncounted_bytes;
  if (demand_waits(demand)) {
    bound_by_waits(model);
    return;
  }
  if (demand->only_from_memory && model->sources.share[FROM_MEMORY] < 0.5)
    lack(model, "this loop on data in a cache");
  double busy = socket_load(machine, &model->cpus),
         peak = under_load(p->core_gflops, p->loaded_core_gflops, busy),
         practical = under_load(demand->practical_peak.alone, demand->practical_peak.loaded, busy);
  model->flops_gbs = peak * (demand->f32_arithmetic ? 2 : 1) / demand_flops_per_byte(demand);
  model->practical_share = demand->practical_peak.name ? practical / peak : NAN;
  if (demand->compute_bound && isnan(peak)) lack(model, "the peak FLOP rate");
  bound_by_cores(model);
  bound_by_memory(model);
  if (model->plan->schedule == SCHEDULE_DYNAMIC && model->plan->threads > 1 &&
      demand->access == ACCESS_STREAMS && model->plan->array_count)
    bound_by_counter(model);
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
  prediction->roofs[ROOF_L1] = (Roof){cores * p->l1_gbs, gflops};
  prediction->roofs[ROOF_L3] = (Roof){cores * p->l3_gbs, gflops};
  double shared_l3 =
      MAX(machine_groups_in(machine, &machine->usable, LEVEL_LLC), nodes) * p->shared_l3_gbs;
  if (shared_l3 < cores * p->l3_gbs) prediction->roofs[ROOF_L3].gbs = shared_l3;
  prediction->roofs[ROOF_L2] = (Roof){cores * p->l2_gbs, gflops};
  prediction->roofs[ROOF_GPU] = (Roof){p->gpu.gbs, p->gpu.gflops};
}

Delivery estimate_delivery(const Machine *machine, const Snapshot *snapshot) {
  const Profile *p = machine->profile;
  Demand demand = snapshot->demand;
  // Work that is bound by its arithmetic counts far fewer bytes than it moves.
  if (!demand.modelled || demand.compute_bound || demand_waits(&demand) ||
      settings_on_gpu(&snapshot->resolved))
    return (Delivery){NAN, NAN};
  Sources sources = data_sources(machine, snapshot, snapshot->data_bytes + demand.workspace);
  Delivery delivery = {
      snapshot->rates.gbs * sources.share[FROM_MEMORY] * (1 + demand.uncounted_bytes), NAN};
  if (p && !machine_partly_calibrated(machine, NULL))
    delivery.node_ceiling = saturation_of(machine, demand.reads_only).node_gbs /
                            fmax(snapshot->prediction.remote_cost, 1);
  return delivery;
}

Prediction predict(const Machine *machine, const Plan *plan, const Snapshot *placed) {
  Prediction prediction = unknown_prediction;
  const Demand *demand = &plan->demand;
  Model model = {.machine = machine,
                 .profile = machine->profile,
                 .plan = plan,
                 .placed = placed,
                 .prediction = &prediction,
                 .demand = demand};
  if (demand->lacking || !demand->modelled)
    lack(&model, demand->lacking ? demand->lacking : "this workload");
  else if (plan->gpu.mode)
    bound_on_gpu(&model);
  else
    bound_on_cpus(&model);
  if (*prediction.lacking) prediction.count = 0;
  double pass_seconds = prediction.count ? model.seconds : NAN;
  prediction.gbs = metric_gbs.measure(demand->step, pass_seconds);
  prediction.gflops = metric_gflops.measure(demand->step, pass_seconds);
  prediction.step_seconds = (1 + demand->further_passes) * pass_seconds;
  if (machine->profile) add_roofs(machine, &prediction);
  return prediction;
}
