#include "engine/plan/stages.h"
#include "engine/plan/workload.h"

#include <math.h>

static double element_bytes(const Plan *plan) {
  return (plan->axpy.store == STORE_INPLACE ? 2 : 3) * type_bytes(plan->type);
}

// A power of two, and the same for every store, so that their trials differ in one way only.
static int64_t default_elements(const Machine *machine, const Plan *plan) {
  double caches = machine_cache_bytes(machine, &machine->usable, LEVEL_LLC);
  double pair = 2 * type_bytes(plan->type);
  double wanted = exp2(ceil(log2(fmax(4 * caches, 256.0 * MIB) / pair)));
  return (int64_t)fmax(
      fmin(wanted, exp2(floor(log2(plan_default_bytes(machine) / element_bytes(plan))))), 1);
}

static bool plan_size(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  const char *size = settings_get(asked, KNOB_SIZE);
  int64_t *elements = &plan->axpy.elements, bytes;
  if (settings_is_default(asked, KNOB_SIZE))
    *elements = default_elements(machine, plan);
  else if (parse_bytes(size, &bytes))
    *elements = bytes / (int64_t)element_bytes(plan);
  else if (!parse_count(size, elements))
    return refuse(
        error, asked, KNOB_SIZE,
        "expected up to 2^62 elements (2^27, 1e8) or a footprint with its unit (512MiB, 1GB)");
  plan_resolve_count(plan, KNOB_SIZE, *elements);
  plan->data_bytes = (double)*elements * element_bytes(plan);
  plan->step_bytes = 3 * (double)*elements * type_bytes(plan->type);
  plan->flops_per_byte = 2.0 / 3 / type_bytes(plan->type);
  return *elements || refuse(error, asked, KNOB_SIZE, "the least is one element");
}

static bool plan_axpy(const Machine *machine, Plan *plan, Error *error) {
  Store store = plan->axpy.store = (Store)settings_choice(&plan->asked, KNOB_STORE);
  if (store != STORE_INPLACE && plan->impl == IMPL_BLAS)
    return refuse(error, &plan->asked, KNOB_STORE, "a BLAS library's axpy works only in place");
  if (store == STORE_STREAMING && plan->gpu.mode)
    return refuse(error, &plan->asked, KNOB_STORE, "the GPU's kernels have no streaming stores");
  if (store == STORE_STREAMING && plan->impl == IMPL_PLAIN)
    return refuse(error, &plan->asked, KNOB_STORE, "impl plain has no streaming stores");
  if (store == STORE_STREAMING && !kernels_for(plan->isa, plan->type)->axpy_streaming)
    return refuse(error, &plan->asked, KNOB_STORE, "this instruction set has no streaming stores");
  return plan_size(machine, plan, error);
}

// No two threads write to one pair of cache lines, which a prefetcher may fetch together.
static int list_arrays(const Plan *plan, ArrayShape *arrays) {
  int count = plan->axpy.store == STORE_INPLACE ? 2 : 3;
  for (int i = 0; i < count; i++)
    arrays[i] = (ArrayShape){.count = plan->axpy.elements,
                             .item_bytes = type_bytes(plan->type),
                             .unit = 2 * CACHE_LINE / type_bytes(plan->type),
                             .chunk = plan->schedule == SCHEDULE_STATIC ? MAX(plan->chunk, 0) : 0};
  return count;
}

// From the first-level cache to far beyond the last.
static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  static const char *const sizes[] = {"16KiB", "256KiB", "4MiB", "64MiB", "1GiB", "4GiB", "16GiB"};
  (void)plan;
  for (int i = 0; knob == KNOB_SIZE && i < COUNT_OF(sizes); i++) {
    int64_t bytes;
    if (parse_bytes(sizes[i], &bytes) && (double)bytes <= plan_default_bytes(machine))
      ladder_add(ladder, sizes[i]);
  }
}

const Workload axpy_workload = {.plan = plan_axpy, .arrays = list_arrays, .suggest = suggest};
