#include "engine/reasons/model/gpu.h"

#include "engine/reasons/model/model.h"

#include <string.h>

// Before a kernel that follows another, the card idles for about this much of a launch.
static const double gap_share = 0.5;
enum { FAR_ABOVE = 20 };          // a ceiling so many times the lowest is not listed
enum { LAUNCHES_FOR_COPIES = 4 }; // as long as the least that sending and fetching take

static double known(double seconds) { return either(seconds, 0); }

double gpu_occupancy(const Demand *demand, const GpuLimits *limits) {
  return demand->gpu.blocks > 0 ? fmin(demand->gpu.blocks / limits->multiprocessors, 1) : 1;
}

static double bytes_read(const Demand *demand) {
  return demand->step.bytes * (1 + demand->gpu.padding);
}

static double peak_gflops(const Demand *demand, const GpuLimits *limits) {
  return demand->f32_arithmetic ? limits->f32_gflops : limits->gflops;
}

static double near_link_gbs(const Plan *plan, const GpuLimits *limits) {
  return plan->gpu.pinned || limits->reads_pageable ? limits->link_gbs : limits->pageable_link_gbs;
}

// The pages of another NUMA node come no faster than they would to the cores beside the card.
static double link_gbs(const Machine *machine, const Plan *plan, const Snapshot *placed) {
  double near = near_link_gbs(plan, &placed->offload.device.limits), ns_a_byte = 1 / near;
  int home = card_at(machine, *plan->gpu.devices).node, nodes = machine->node_count;
  if (!machine->profile || home < 0 || plan->gpu.card_count > 1) return near;
  for (int node = 0; node < nodes; node++) {
    double far = machine->profile->pair_gbs[home * nodes + node];
    if (node != home && far < near)
      ns_a_byte += known(placed->page_share[node]) * (1 / far - 1 / near);
  }
  return 1 / ns_a_byte;
}

// The slowest of three stages takes all its time, and the others add that of one piece.
static double pipelined(double send, double work, double fetch, int pieces) {
  double slowest = fmax(send, fmax(work, fetch));
  return slowest + (send + work + fetch - slowest) / pieces;
}

GpuTimes gpu_times(const Machine *machine, const Plan *plan, const Snapshot *placed) {
  const GpuLimits *limits = &placed->offload.device.limits;
  const Demand *demand = &plan->demand;
  const GpuDemand *gpu = &demand->gpu;
  double cards = plan->gpu.card_count, gigabytes = bytes_read(demand) / cards / 1e9,
         held = demand->footprint * (1 + gpu->padding) / cards,
         missed = limits->l2_bytes > 0 ? cache_miss_share(held, limits->l2_bytes) : 1;
  GpuTimes times = {
      .memory = known(missed * gigabytes / either(limits->gbs, limits->peak_gbs)),
      .cache = known((1 - missed) * gigabytes / limits->l2_gbs),
      .arithmetic = known(demand->step.flops / cards / 1e9 / peak_gflops(demand, limits) /
                          gpu_occupancy(demand, limits)),
      .launches = known(gpu->launches * limits->launch_ns / 1e9), // one thread makes them all
      .idle_blocks = known(gpu->idle_blocks / cards * limits->block_ns / 1e9)};
  double work = fmax(times.memory + times.cache, times.arithmetic) + times.idle_blocks;
  times.all = times.kernels = fmax(work + gap_share * times.launches / cards, times.launches);
  if (plan->gpu.mode != GPU_COPY) return times;

  // The data is sent once in a step, however many passes that makes over it.
  double passes = 1 + demand->further_passes, rate = cards * link_gbs(machine, plan, placed) * 1e9,
         first = gpu->sent_first / rate, send = gpu->sent / rate, fetch = gpu->fetched / rate,
         least = known(LAUNCHES_FOR_COPIES * limits->launch_ns / 1e9),
         step = least + first + pipelined(send - first, times.kernels, fetch, gpu->pieces);
  if (isnan(step + passes)) return times;
  times.send = send / passes;
  times.fetch = fetch / passes;
  times.launches += least / passes;
  times.all = (step + (passes - 1) * times.kernels) / passes;
  return times;
}

// The largest part gets the time of all, since the others come on top of it.
static void bound_kernels(Model *model, const GpuTimes *times) {
  const GpuLimits *limits = &model->placed->offload.device.limits;
  const Demand *demand = model->demand;
  double data = times->memory + times->cache, occupancy = gpu_occupancy(demand, limits);
  struct {
    double seconds;
    Text name;
  } parts[] = {{data, text("the GPU's %s", times->cache > times->memory ? "L2 cache"
                                           : times->cache > 0.05 * data ? "memory and L2"
                                           : demand->gpu.padding > 0    ? "memory with the padding"
                                                                        : "memory bandwidth")},
               {times->arithmetic,
                occupancy < 1 ? text("the peak of %.0f multiprocessor%s", demand->gpu.blocks,
                                     plural((int64_t)demand->gpu.blocks))
                              : text("the GPU's peak FLOP rate")},
               {times->idle_blocks, text("starting idle thread blocks")},
               {times->launches, text("the rate of launches")}},
    *largest = parts;
  for (int i = 0; i < COUNT_OF(parts); i++)
    if (parts[i].seconds > largest->seconds) largest = &parts[i];
  if (largest->seconds < SLIGHT * times->kernels)
    text_add(&largest->name, "%s",
             largest->seconds == times->launches ? " and their work" : ", less overheads");
  largest->seconds = times->kernels;
  add_time_ceiling(model, largest->seconds, largest->name);
  for (int i = 0; i < COUNT_OF(parts); i++)
    if (&parts[i] != largest && parts[i].seconds > times->kernels / FAR_ABOVE)
      add_time_ceiling(model, parts[i].seconds, parts[i].name);
  if (times->cache == 0 && !isnan(limits->gbs))
    add_time_ceiling(model, times->memory * limits->gbs / limits->peak_gbs,
                     text("the GPU's memory, by its clock"));
}

static const char *missing(const Model *model) {
  const GpuLimits *limits = &model->placed->offload.device.limits;
  const Plan *plan = model->plan;
  if (isnan(either(limits->gbs, limits->peak_gbs))) return "a GPU";
  if (model->demand->compute_bound && isnan(peak_gflops(model->demand, limits)))
    return "the GPU's peak FLOP rate";
  if (plan->gpu.mode == GPU_COPY && isnan(near_link_gbs(plan, limits)))
    return "the link to the GPU";
  if (!model->machine->modelled) return NULL; // the rest have ceilings, but are far below them
  if (plan->gpu.card_count > 1 && model->demand->exchange) return "copies between GPUs";
  return plan->impl == IMPL_PLAIN ? "the plain loops on a GPU" : NULL;
}

void bound_on_gpu(Model *model) {
  const Plan *plan = model->plan;
  const GpuLimits *limits = &model->placed->offload.device.limits;
  if (missing(model)) lack(model, missing(model));
  GpuTimes times = gpu_times(model->machine, plan, model->placed);
  bound_kernels(model, &times);
  if (times.send == 0) return;
  bool far = link_gbs(model->machine, plan, model->placed) < SLIGHT * near_link_gbs(plan, limits);
  add_time_ceiling(model, times.all,
                   text("%s", times.kernels > times.send ? "the kernels with their copies"
                              : far                      ? "the link, from far NUMA nodes"
                                                         : "the link to the GPU"));
}

void offload_as_planned(const Machine *machine, const Plan *plan, Snapshot *snapshot) {
  OffloadFacts *offload = &snapshot->offload;
  const GpuDemand *gpu = &plan->demand.gpu;
  offload->device = plan->gpu.device;
  offload->cards = plan->gpu.card_count;
  for (int i = 0; i < offload->cards; i++)
    memcpy(offload->bus_ids[i], card_at(machine, plan->gpu.devices[i]).device.bus_id,
           sizeof(BusId));
  offload->bytes = demand_gpu_bytes(&plan->demand);
  offload->sent_bytes = gpu->sent;
  offload->fetched_bytes = gpu->fetched;
  offload->launches = (int64_t)gpu->batches;
  if (offload->launches) offload->wasted = gpu->wasted;
}

void offload_as_modelled(Snapshot *snapshot) {
  OffloadFacts *offload = &snapshot->offload;
  const GpuTimes *times = &offload->modelled;
  double *split = snapshot->time_split, passes = snapshot->rates.step_seconds / times->all;
  if (!snapshot->prediction.count) return;
  split[ACTIVITY_COMPUTE] = times->kernels / times->all;
  split[ACTIVITY_FETCH] = times->fetch / snapshot->demand.gpu.pieces / times->all;
  split[ACTIVITY_SEND] = fmax(1 - split[ACTIVITY_COMPUTE] - split[ACTIVITY_FETCH], 0);
  offload->send_gbs = offload->sent_bytes / offload->cards / (passes * times->send) / 1e9;
  for (int i = 0; i < offload->cards; i++) offload->one_way_gbs[i] = offload->send_gbs;
  offload->fetch_gbs = offload->fetched_bytes / offload->cards / (passes * times->fetch) / 1e9;
}
