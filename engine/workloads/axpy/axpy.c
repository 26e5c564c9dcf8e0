// axpy's knobs, its plan and its reasons.
#include "engine/workloads/axpy/axpy.h"

#include "engine/plan/sizes.h"
#include "engine/reasons/reasons.h"

#include <math.h>

enum { MOST_FLOPS = 4096 }; // with more, the check would not be exact in f32

// clang-format off
static const Knob own_knobs[] = {
  {"store", .help = "Where axpy writes its result", .choices = {
    {"inplace", "back into y"},
    {"separate", "into a third array, which the cache reads first"},
    {"streaming", "into a third array, bypassing the cache"}}},
  {"flops", .key = 'k', .help = "The flops for each element", .numeric = true, .must_agree = true,
    .changes_work = true, .free_form = "an even number up to 4096", .choices = {
    {"2", "one multiply-add: axpy itself"},
    {"32", "15 more on the result, which mostly hide behind the loads"},
    {"128", "about where the arithmetic becomes the limit"},
    {"512", "far more arithmetic than memory traffic"}}},
  {0}};
// clang-format on

static bool check_store(const Plan *plan, Store store, Error *error) {
  if (store != STORE_INPLACE && plan->impl == IMPL_BLAS)
    return refuse(error, &plan->asked, KNOB_STORE, "a BLAS library's axpy works only in place");
  if (store != STORE_STREAMING) return true;
  if (plan->gpu.mode)
    return refuse(error, &plan->asked, KNOB_STORE, "the GPU's kernels have no streaming stores");
  if (plan->impl == IMPL_PLAIN)
    return refuse(error, &plan->asked, KNOB_STORE, "--impl plain has no streaming stores");
  if (!kernels_for(plan->isa, plan->type)->axpy_streaming)
    return refuse(error, &plan->asked, KNOB_STORE, "this instruction set has no streaming stores");
  return true;
}

static bool plan_flops(Plan *plan, Store store, Error *error) {
  const Settings *asked = &plan->asked;
  int64_t *flops = axpy_flops(plan);
  if (!plan_count(plan, KNOB_FLOPS, 2, MOST_FLOPS, flops, error)) return false;
  plan_resolve_count(plan, KNOB_FLOPS, *flops);
  if (*flops % 2) return refuse(error, asked, KNOB_FLOPS, "it must be even: a multiply-add is 2");
  const char *lacking = plan->gpu.mode             ? "the GPU's kernel"
                        : plan->impl == IMPL_BLAS  ? "a BLAS library's axpy"
                        : store == STORE_STREAMING ? "the kernel with streaming stores"
                                                   : NULL;
  return *flops == 2 || !lacking ||
         refuse(error, asked, KNOB_FLOPS, "%s does only 2 flops for each element", lacking);
}

// The flops for each byte from which the team's arithmetic takes longer than its memory.
static double ridge(const Machine *machine, const Plan *plan, double bytes) {
  const Profile *p = machine->profile;
  From from = plan_sources(machine, plan, bytes).main;
  double usual = USUAL_RIDGE / (1 << (FROM_MEMORY - from)); // each cache is about twice as fast
  if (!p) return usual;
  IdSet cpus = plan_team_cpus(machine, plan);
  int nodes = machine_groups_in(machine, &cpus, LEVEL_DOMAIN);
  double gbs[FROM_COUNT] = {p->l1_gbs, p->l2_gbs, p->l3_gbs,
                            fmin(p->core_gbs, nodes * p->node_gbs / plan->threads)},
         found = p->core_gflops * (plan->type == TYPE_F32 ? 2 : 1) / gbs[from];
  return isnan(found) ? usual : found;
}

static const char *unmodelled(const Machine *machine, const Plan *plan, double bytes) {
  if (plan->gpu.mode) return NULL;
  if (*axpy_flops(plan) == 2 && plan_sources(machine, plan, bytes).main >= FROM_L3) return NULL;
  if (plan->impl == IMPL_PLAIN) return "the plain loops";
  return !machine->modelled && plan->isa != machine_best_isa(machine) ? "narrower vectors" : NULL;
}

static bool plan_axpy(const Machine *machine, Plan *plan, Error *error) {
  Store store = axpy_store(&plan->asked);
  int64_t word = type_bytes(plan->type), arrays = store == STORE_INPLACE ? 2 : 3, elements;
  // Every store gets the same default, so that their trials differ in one way only.
  if (!check_store(plan, store, error) || !plan_flops(plan, store, error) ||
      !plan_elements_like(machine, plan, arrays * word, 2 * word, &elements, error))
    return false;
  double bytes = (double)elements * (double)(arrays * word);
  plan->demand = (Demand){.size = elements,
                          .step = {.flops = (double)*axpy_flops(plan) * (double)elements,
                                   .bytes = 3 * (double)elements * (double)word},
                          .access = ACCESS_STREAMS,
                          .modelled = true,
                          .lacking = unmodelled(machine, plan, bytes),
                          .past_caches = store == STORE_STREAMING,
                          .f32_arithmetic = plan->type == TYPE_F32,
                          .uncounted_bytes = store == STORE_SEPARATE ? 1.0 / 3 : 0};
  plan->demand.compute_bound =
      *axpy_flops(plan) > 2 && demand_flops_per_byte(&plan->demand) >= ridge(machine, plan, bytes);
  plan_add_array(plan, "x", word);
  plan_add_array(plan, "y", word)->rewritten = store == STORE_INPLACE;
  if (store != STORE_INPLACE) plan_add_array(plan, "z", word);
  if (plan->gpu.mode)
    plan_transfers(plan, 2 * (double)(elements * word), (double)(elements * word));
  return true;
}

static bool one_chain(const Evidence *evidence, Explanation *explanation) {
  if (settings_is(evidence->knobs, KNOB_FLOPS, "2") ||
      !settings_is(evidence->knobs, KNOB_IMPL, "plain"))
    return false;
  explanation->why = text("The plain loop works on one element at a time, and each of its "
                          "multiply-adds waits for the one before.");
  advise(evidence, explanation, KNOB_IMPL, "tuned", "Work on several vectors at once");
  return explanation->caveat = true;
}

static bool intensity(const Evidence *evidence, Explanation *explanation) {
  static const double near_peak = 0.75;
  double of_peak = share_of_peak(evidence->snapshot);
  const char *limit = evidence->demand->compute_bound ? "the arithmetic is the limit"
                      : of_peak >= near_peak
                          ? "the arithmetic and the data both come near their limits"
                          : "the arithmetic still waits for its data";
  explanation->why = text("At %s flops for each byte, %s.",
                          figure_text(demand_flops_per_byte(evidence->demand)).s, limit);
  if (!isnan(of_peak) && !evidence->snapshot->prediction.count)
    text_add(&explanation->why, " The rate is %s of the peak FLOP rate.", percent_text(of_peak).s);
  return true;
}

static bool traffic_or_arithmetic(const Evidence *evidence, Explanation *explanation) {
  if (!settings_is(evidence->knobs, KNOB_FLOPS, "2")) return intensity(evidence, explanation);
  if (axpy_store(evidence->knobs) == STORE_INPLACE) return false;
  if (settings_is(evidence->knobs, KNOB_STORE, "streaming")) {
    explanation->why = text("Streaming stores write z without reading it first, so only the 3 "
                            "counted numbers per element move.");
    if (evidence->snapshot->data_bytes > CACHE_FILL * evidence->cache_bytes) return true;
    explanation->why =
        text("Streaming stores write z to memory, although it would fit in a cache.");
    advise(evidence, explanation, KNOB_STORE, "inplace", "Keep the result in the cache");
    return true;
  }
  explanation->why = text("The cache reads z before it is written: 4 numbers move per element, but "
                          "only 3 are counted.");
  advise(evidence, explanation, KNOB_STORE, "streaming", "Bypass the cache when writing");
  return true;
}

static bool narrow_accesses(const Evidence *evidence, Explanation *explanation) {
  return plain_kernels(
      evidence, explanation,
      "Each GPU thread loads one number at a time, although it could load 16 bytes at once.");
}

const Workload axpy_workload = {
    .name = "axpy",
    .summary = "y = a x + y on vectors: limited by memory bandwidth",
    .metric = &metric_gbs,
    .knobs = own_knobs,
    .sizes = ELEMENT_SIZES,
    .plan = plan_axpy,
    .executor = &axpy_executor,
    .reasons = &(
        const Reasons){.major = one_chain,
                       .minor = traffic_or_arithmetic,
                       .on_gpu = narrow_accesses,
                       .cure = {"store", "separate", "streaming", "Bypass the cache when writing"}},
};
