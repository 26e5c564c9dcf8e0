// Reasons that lie in a GPU, and in the link to it.
#include "engine/reasons/model/gpu.h"
#include "engine/reasons/reasons.h"
#include "engine/snapshot/gpu_use.h"

#include <math.h>

static const double most_of_the_step = 0.5, notable_copies = 0.2, notable_far_pages = 0.25,
                    slow_copies = 0.8;

static const OffloadFacts *offload_of(const Evidence *evidence) {
  return &evidence->snapshot->offload;
}

static bool copies(const Evidence *evidence) {
  return settings_is(evidence->knobs, KNOB_GPU, "copy");
}

// A small copy takes as long as it takes to start, from whatever memory.
static bool copies_are_large(const Evidence *evidence) {
  const GpuTimes *times = &offload_of(evidence)->modelled;
  return copies(evidence) && !(times->send > 0 && times->send < times->launches);
}

// If it is not known yet, they may matter.
static bool copies_matter(const Evidence *evidence) {
  return copies_are_large(evidence) && !(copy_share(evidence->snapshot) < notable_copies);
}

bool pageable_copies(const Evidence *evidence, Explanation *explanation) {
  const GpuLimits *limits = &offload_of(evidence)->device.limits;
  if (!copies_matter(evidence) || settings_is_default(evidence->knobs, KNOB_HOST_MEMORY) ||
      limits->reads_pageable)
    return false;
  explanation->why = text("The GPU cannot read pageable memory directly, so a CPU first copies all "
                          "the data to a buffer, and nothing overlaps.");
  advise(evidence, explanation, KNOB_HOST_MEMORY, "pinned",
         "Let the GPU read the host's memory directly");
  return explanation->fault = true;
}

static int node_of_card(const Snapshot *snapshot, int card) {
  int number = gpu_number(snapshot, snapshot->offload.bus_ids[card]);
  return number < 0 ? -1 : snapshot->gpus[number].node;
}

// Each card copies its own run of the arrays. NaN if the pages or the card's node are not known.
static double far_share(const Snapshot *snapshot, int card) {
  int node = node_of_card(snapshot, card);
  if (node < 0) return NAN;
  if (snapshot->offload.cards == 1) return 1 - snapshot->page_share[node];
  Range cells = range_part(STRIP_CELLS, 1, card, snapshot->offload.cards);
  double far = 0, seen = 0;
  for (const ArrayView *array = snapshot->arrays; array < snapshot->arrays + snapshot->array_count;
       array++) {
    for (int64_t cell = cells.begin; cell < cells.end; cell++) {
      seen += array->node[cell] >= 0 ? array->bytes : 0;
      far += array->node[cell] >= 0 && array->node[cell] != node ? array->bytes : 0;
    }
  }
  return far / seen;
}

// What a card gets from nearby pages. Several may share a PCIe switch, so only a fellow can tell.
static double nearby_gbs(const Evidence *evidence) {
  const OffloadFacts *offload = offload_of(evidence);
  const GpuLimits *limits = &offload->device.limits;
  if (offload->cards == 1)
    return settings_is_default(evidence->knobs, KNOB_HOST_MEMORY) ? limits->link_gbs
                                                                  : limits->pageable_link_gbs;
  double least = NAN;
  for (int card = 0; card < offload->cards; card++)
    if (far_share(evidence->snapshot, card) < notable_far_pages)
      least = fmin(least, offload->one_way_gbs[card]);
  return least;
}

// Far pages often cost nothing, as within one socket. So the copies must be slow too, and so large
// that this is not the time to start them.
bool far_from_gpu(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = offload_of(evidence);
  if (!copies_matter(evidence) ||
      offload->sent_bytes / offload->cards < offload->device.limits.l2_bytes)
    return false;
  double near = nearby_gbs(evidence), far = NAN;
  int card = 0;
  while (card < offload->cards &&
         !((far = far_share(evidence->snapshot, card)) >= notable_far_pages &&
           offload->one_way_gbs[card] < slow_copies * near))
    card++;
  if (card == offload->cards) return false;
  int id = evidence->machine->nodes[node_of_card(evidence->snapshot, card)].id;
  explanation->why =
      text("%s GPU is attached to NUMA node %d, but %s of the pages that it copies are on other "
           "NUMA nodes. It gets %s GB/s, where nearby pages give %s.",
           offload->cards > 1 ? "One" : "The", id, percent_text(far).s,
           figure_text(offload->one_way_gbs[card]).s, figure_text(near).s);
  if (offload->cards > 1)
    explanation->advice = text("Run one MPI rank for each GPU, so that each has its pages nearby.");
  else
    advise(evidence, explanation, KNOB_TOUCH, text("node:%d", id).s,
           "Put the pages on the GPU's NUMA node");
  return explanation->fault = true;
}

bool link_bound(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = offload_of(evidence);
  const Snapshot *snapshot = evidence->snapshot;
  double share = copy_share(snapshot),
         sending = offload->sent_bytes / offload->cards / offload->send_gbs / 1e9,
         computing = (1 - share) * snapshot->rates.step_seconds;
  if (!copies_are_large(evidence) || !(share >= most_of_the_step || sending > computing))
    return false;
  explanation->why = text(
      "Every step sends %s over the link%s at %s GB/s, so the GPU waits for copies %s of the "
      "time.",
      bytes_text(offload->sent_bytes / offload->cards).s, offload->cards > 1 ? " of each GPU" : "",
      figure_text(offload->send_gbs).s, percent_text(share).s);
  advise(evidence, explanation, KNOB_GPU, "resident", "Leave the data on the GPU");
  return true;
}

bool plain_kernels(const Evidence *evidence, Explanation *explanation, const char *why) {
  if (!settings_is(evidence->knobs, KNOB_IMPL, "plain")) return false;
  explanation->why = text("%s", why);
  advise(evidence, explanation, KNOB_IMPL, "tuned", "Use the tuned kernels");
  return true;
}

static double work_seconds(const GpuTimes *times) {
  return fmax(times->memory + times->cache, times->arithmetic);
}

static void advise_more_work(const Evidence *evidence, Explanation *explanation) {
  advise(evidence, explanation, KNOB_SIZE, "auto", "Give the GPU enough work to fill it");
}

bool launch_bound(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = offload_of(evidence);
  const GpuTimes *times = &offload->modelled;
  if (!(times->launches > work_seconds(times))) return false;
  explanation->why = text(
      "Starting a kernel%s takes %s, and %s of data is too little work to make up for that.",
      copies(evidence) ? " or a copy" : "", seconds_text(offload->device.limits.launch_ns / 1e9).s,
      bytes_text(evidence->snapshot->data_bytes).s);
  advise_more_work(evidence, explanation);
  return true;
}

bool too_few_blocks(const Evidence *evidence, Explanation *explanation) {
  static const double mostly_busy = 0.7;
  const GpuLimits *limits = &offload_of(evidence)->device.limits;
  double blocks = evidence->demand->gpu.blocks;
  if (!(gpu_occupancy(evidence->demand, limits) < mostly_busy)) return false;
  explanation->why = text(
      "This size gives only %.0f thread block%s, so %.0f of the GPU's %.0f multiprocessors are "
      "idle.",
      blocks, plural((int64_t)blocks), limits->multiprocessors - blocks, limits->multiprocessors);
  advise_more_work(evidence, explanation);
  if (copies(evidence))
    advise(evidence, explanation, KNOB_GPU, "resident", "Leave the data on the GPU");
  return true;
}

// A limit explains a rate only if that comes near it.
static bool falls_short(const Evidence *evidence) {
  const Snapshot *snapshot = evidence->snapshot;
  return snapshot->prediction.count &&
         snapshot->rates.gbs < NEAR_CEILING * snapshot->prediction.gbs;
}

// Its limits were measured beside that work too, so even they may be too low.
bool shared_card(const Evidence *evidence, Explanation *explanation) {
  const GpuView *gpu = gpu_in_use(evidence->snapshot);
  const GpuLimits *limits = &offload_of(evidence)->device.limits;
  if (!gpu || gpu->processes < 2 || gpu->mig ||
      !(falls_short(evidence) || limits->gbs < limits->peak_gbs / 2))
    return false;
  explanation->why = text("%d processes have this GPU open. If the others use it too, they take "
                          "turns on it.",
                          gpu->processes);
  return explanation->caveat = true;
}

bool arithmetic_bound(const Evidence *evidence, Explanation *explanation) {
  const GpuLimits *limits = &offload_of(evidence)->device.limits;
  const GpuTimes *times = &offload_of(evidence)->modelled;
  double f32_gain = limits->f32_gflops / limits->gflops, share = copy_share(evidence->snapshot);
  if (!(times->arithmetic > times->memory + times->cache)) return false;
  explanation->why = text("At %s flops for each byte, the GPU's arithmetic is the limit.",
                          figure_text(demand_flops_per_byte(evidence->demand)).s);
  explanation->routine = falls_short(evidence);
  if (copies(evidence) && !isnan(share))
    text_add(&explanation->why, " It waits for copies only %s of the time.", percent_text(share).s);
  if (evidence->demand->compute_bound && f32_gain >= 4)
    advise(evidence, explanation, KNOB_TYPE, "f32", "This GPU's peak is %.0f times as high in f32",
           f32_gain);
  return true;
}

bool fits_in_l2(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = offload_of(evidence);
  if (!(offload->modelled.cache > offload->modelled.memory)) return false;
  explanation->why =
      text("%s of data fits in the GPU's %s of L2 cache, so this is not the rate of its memory.",
           bytes_text(evidence->snapshot->data_bytes / offload->cards).s,
           bytes_text(offload->device.limits.l2_bytes).s);
  advise(evidence, explanation, KNOB_SIZE, "auto", "Use more data than the cache holds");
  return true;
}

bool device_bound(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = offload_of(evidence);
  const char *name = *offload->device.name ? offload->device.name : "GPU";
  double share = copy_share(evidence->snapshot);
  explanation->routine = falls_short(evidence);
  if (!copies(evidence))
    explanation->why = text("The data stays on the %s%s.", name,
                            offload->modelled.memory > 0 ? ", and is read from its memory" : "");
  else if (isnan(share))
    explanation->why = text("The data is copied to and from the %s in every step.", name);
  else
    explanation->why = text("The data is copied to the %s once in a step, but used often enough: "
                            "the GPU waits for copies only %s of the time.",
                            name, percent_text(share).s);
  return true;
}
