#include "engine/plan/sizes.h"

#include <inttypes.h>
#include <math.h>

bool plan_count(const Plan *plan, KnobId knob, int64_t least, int64_t most, int64_t *count,
                Error *error) {
  const Settings *asked = &plan->asked;
  if (!parse_count(settings_get(asked, knob), count)) return refuse_form(error, asked, knob);
  if (*count < least) return refuse(error, asked, knob, "the minimum is %s", count_text(least).s);
  return *count <= most || refuse(error, asked, knob, "the limit is %s", count_text(most).s);
}

void plan_resolve_count(Plan *plan, KnobId knob, int64_t count) {
  settings_put(&plan->resolved, knob, text("%" PRId64, count).s);
}

double plan_default_bytes_of(const Machine *machine, const Plan *plan) {
  const GpuPlan *gpu = &plan->gpu;
  return fmin(plan_default_bytes(machine),
              gpu->mode ? gpu->card_count * gpu->device.limits.bytes / 4 : NAN);
}

// A GPU needs more, since its launches must be a small part of the time too.
double plan_uncached_bytes(const Machine *machine, const Plan *plan, double least) {
  double l2 = plan->gpu.card_count * plan->gpu.device.limits.l2_bytes;
  if (plan->gpu.mode && l2 > 0) return 16 * l2;
  return fmax(4 * machine_cache_bytes(machine, &machine->usable, LEVEL_LLC), least);
}

static int64_t default_elements(const Machine *machine, const Plan *plan, double element_bytes,
                                double usual_bytes) {
  double wanted = exp2(ceil(log2(plan_uncached_bytes(machine, plan, 256.0 * MIB) / usual_bytes))),
         most = exp2(floor(log2(plan_default_bytes_of(machine, plan) / element_bytes)));
  return (int64_t)fmax(fmin(wanted, most), 1);
}

bool plan_elements_like(const Machine *machine, Plan *plan, int64_t element_bytes,
                        int64_t usual_bytes, int64_t *elements, Error *error) {
  const Settings *asked = &plan->asked;
  const char *size = settings_get(asked, KNOB_SIZE);
  int64_t bytes;
  if (settings_is_default(asked, KNOB_SIZE))
    *elements = default_elements(machine, plan, (double)element_bytes, (double)usual_bytes);
  else if (parse_bytes(size, &bytes))
    *elements = bytes / element_bytes;
  else if (!parse_count(size, elements))
    return refuse(
        error, asked, KNOB_SIZE,
        "expected up to 2^62 elements (2^27, 1e8, 100M) or an amount of memory with its unit "
        "(512MiB, 1GB)");
  if (!*elements) return refuse(error, asked, KNOB_SIZE, "the minimum is one element");
  plan_resolve_count(plan, KNOB_SIZE, *elements);
  return true;
}

bool plan_elements(const Machine *machine, Plan *plan, int64_t element_bytes, int64_t *elements,
                   Error *error) {
  return plan_elements_like(machine, plan, element_bytes, element_bytes, elements, error);
}

// One loop runs over all the arrays, so they are cut alike: such that no two threads write to one
// pair of cache lines, which a prefetcher may fetch together. Larger items are cut anywhere.
ArrayShape *plan_add_array(Plan *plan, const char *name, int64_t item_bytes) {
  int64_t pair = 2 * (int64_t)CACHE_LINE, unit = MAX(plan->arrays->unit, 1);
  while (item_bytes < pair && unit * item_bytes % pair) unit *= 2;
  ArrayShape *added = &plan->arrays[plan->array_count++];
  *added = (ArrayShape){.name = name,
                        .count = plan->demand.size,
                        .item_bytes = item_bytes,
                        .chunk = plan->schedule == SCHEDULE_STATIC ? MAX(plan->chunk, 0) : 0};
  for (ArrayShape *array = plan->arrays; array <= added; array++) array->unit = unit;
  plan->demand.footprint += (double)added->count * (double)item_bytes;
  return added;
}
