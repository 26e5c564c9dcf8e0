// axpy's knob, its plan and its reasons.
#include "engine/workloads/axpy/axpy.h"

#include "engine/plan/sizes.h"
#include "engine/reasons/reasons.h"

// clang-format off
static const Knob own_knobs[] = {
  {"store", .help = "Where axpy writes its result", .choices = {
    {"inplace", "back into y"},
    {"separate", "into a third array, which the cache reads first"},
    {"streaming", "into a third array, bypassing the cache"}}},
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

static bool plan_axpy(const Machine *machine, Plan *plan, Error *error) {
  Store store = axpy_store(&plan->asked);
  int64_t word = type_bytes(plan->type), arrays = store == STORE_INPLACE ? 2 : 3, elements;
  // Every store gets the same default, so that their trials differ in one way only.
  if (!check_store(plan, store, error) ||
      !plan_elements_like(machine, plan, arrays * word, 2 * word, &elements, error))
    return false;
  plan->demand = (Demand){
      .size = elements,
      .step = {.flops = 2 * (double)elements, .bytes = 3 * (double)elements * (double)word},
      .access = ACCESS_STREAMS,
      .modelled = true,
      .past_caches = store == STORE_STREAMING,
      .f32_arithmetic = plan->type == TYPE_F32,
      .uncounted_bytes = store == STORE_SEPARATE ? 1.0 / 3 : 0};
  plan_add_array(plan, "x", word);
  plan_add_array(plan, "y", word)->rewritten = store == STORE_INPLACE;
  if (store != STORE_INPLACE) plan_add_array(plan, "z", word);
  return true;
}

static bool third_array(const Evidence *evidence, Explanation *explanation) {
  if (axpy_store(evidence->knobs) == STORE_INPLACE) return false;
  if (settings_is(evidence->knobs, KNOB_STORE, "streaming")) {
    explanation->why = text("Streaming stores write z without reading it first, so only the 3 "
                            "counted numbers per element move.");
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
        const Reasons){.minor = third_array,
                       .on_gpu = narrow_accesses,
                       .cure = {"store", "separate", "streaming", "Bypass the cache when writing"}},
};
