#include "engine/workloads/common/elementwise.h"

#include <math.h>

// The elements that are handed out at once: some milliseconds' worth, so that a key is soon obeyed.
static int64_t longest_piece(const Plan *plan) {
  const Demand *demand = &plan->demand;
  double cost =
      fmax(fmax(demand->step.bytes, demand->step.flops), demand->footprint) / (double)demand->size;
  return round_up((int64_t)fmax(24.0 * MIB / cost, 1), plan->arrays->unit);
}

static LoopShape shape_of(const Lab *lab) {
  return lab_loop_shape(lab, lab->plan->arrays->unit, longest_piece(lab->plan));
}

bool elementwise_fill(Lab *lab, const Elementwise *arrays, Fill *fill, void *context) {
  return lab_fill(lab, shape_of(lab), arrays->elements, fill, context);
}

bool elementwise_prepare(Lab *lab, Elementwise *arrays, Fill *fill, void *context) {
  const Plan *plan = lab->plan;
  if (!lab_has_room(lab, plan->demand.footprint)) return false;
  *arrays = (Elementwise){.shapes = plan->arrays,
                          .count = plan->array_count,
                          .elements = plan->demand.size,
                          .loop = loop_create(shape_of(lab))};
  for (int i = 0; i < arrays->count; i++) {
    arrays->regions[i] =
        lab_array(lab, plan->arrays[i].name, arrays->elements * plan->arrays[i].item_bytes);
    if (!arrays->regions[i]) return false;
    arrays->data[i] = arrays->regions[i]->data;
  }
  return elementwise_fill(lab, arrays, fill, context);
}

void elementwise_release(Elementwise *arrays) {
  for (int i = 0; i < arrays->count; i++) region_free(arrays->regions[i]);
  loop_free(arrays->loop);
}

void elementwise_trace(const Elementwise *arrays, Worker *worker, Range range) {
  for (int i = 0; i < arrays->count; i++)
    region_visit(arrays->regions[i], worker, range_scaled(range, arrays->shapes[i].item_bytes),
                 1 + arrays->shapes[i].rewritten);
  worker_did(worker, range_length(range));
}
