// The arrays of plan_add_array, and one parallel loop over their elements:
//
//   Cursor cursor = elementwise_begin(&arrays, worker);
//   for (Range range; elementwise_next(&arrays, worker, &cursor, &range);) ...
#pragma once

#include "engine/workloads/common/executor.h"

typedef struct {
  void *data[MOST_ARRAYS]; // each begins on a cache line
  Region *regions[MOST_ARRAYS];
  const ArrayShape *shapes;
  int count;
  int64_t elements;
  Loop *loop;
} Elementwise;

// Maps the arrays, and has `fill` touch them first, as the plan says.
bool elementwise_prepare(Lab *lab, Elementwise *arrays, Fill *fill, void *context);
// Another pass of the same kind, while the arrays still hold only zeros.
bool elementwise_fill(Lab *lab, const Elementwise *arrays, Fill *fill, void *context);
void elementwise_release(Elementwise *arrays);

static inline Cursor elementwise_begin(const Elementwise *arrays, const Worker *worker) {
  return loop_begin(arrays->loop, worker, worker->position, arrays->elements);
}

// Tells the observer that a worker is at these elements of every array.
void elementwise_trace(const Elementwise *arrays, Worker *worker, Range range);

static inline bool elementwise_next(const Elementwise *arrays, Worker *worker, Cursor *cursor,
                                    Range *range) {
  if (!loop_next(cursor, range)) return false;
  if (worker->tracing) elementwise_trace(arrays, worker, *range);
  return true;
}
