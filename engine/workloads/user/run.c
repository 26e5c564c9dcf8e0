// Runs the user's kernel, and its check.
#include "engine/workloads/user/user.h"

#include "engine/base/foreign.h"
#include "engine/workloads/common/elementwise.h"
#include "engine/workloads/common/peak.h"

#include <math.h>
#include <string.h>

typedef struct {
  const Build *build;
  Elementwise arrays;
  double peak_gflops;
  bool right;
  alignas(CACHE_LINE) int64_t steps; // the first worker counts them, on a line that no other reads
} Running;

// An array that `fill` leaves alone would be placed by the first step, whatever the touch is; or
// never, if it is only read. So each page is written before any `fill` runs. It is not read first,
// since that would map the shared page of zeros, and lose the huge pages.
static void touch_pages(void *state, Range range) {
  enum { SMALLEST_PAGE = 4 * KIB };
  const Elementwise *arrays = &((const Running *)state)->arrays;
  for (int i = 0; i < arrays->count; i++) {
    Range bytes = range_scaled(range, arrays->shapes[i].item_bytes);
    volatile char *data = arrays->data[i];
    for (int64_t at = bytes.begin; at < bytes.end; at += SMALLEST_PAGE) data[at] = 0;
    data[bytes.end - 1] = 0;
  }
}

static void fill(void *state, Range range) {
  const Running *running = state;
  foreign_code = running->build->places[IN_FILL].s;
  running->build->kernel.fill(running->arrays.data, range.begin, range.end);
  foreign_code = NULL;
}

static bool prepare(Lab *lab, void *state) {
  Running *running = state;
  running->build = build_find(&lab->plan->asked);
  running->peak_gflops = lab->plan->demand.compute_bound ? peak_measure(lab) : NAN;
  return elementwise_prepare(lab, &running->arrays, touch_pages, running) &&
         elementwise_fill(lab, &running->arrays, fill, running);
}

static void step(Worker *worker, void *state) {
  Running *running = state;
  Cursor cursor = elementwise_begin(&running->arrays, worker);
  for (Range range; elementwise_next(&running->arrays, worker, &cursor, &range);) {
    foreign_code = running->build->places[IN_STEP].s;
    running->build->kernel.step(running->arrays.data, range.begin, range.end);
    foreign_code = NULL;
  }
  if (!worker->index) running->steps++;
}

// On a worker, so that the maps go on however long it takes.
static void check(Worker *worker, void *state) {
  Running *running = state;
  if (worker->index) return;
  foreign_code = running->build->places[IN_CHECK].s;
  running->right =
      running->build->kernel.check(running->arrays.data, running->arrays.elements, running->steps);
  foreign_code = NULL;
}

// The bytes that follow an array are zeros, and no crash would tell that they were written.
static bool stayed_within(const Elementwise *arrays, Error *error) {
  static const char zeros[KERNEL_OVERREAD];
  for (int i = 0; i < arrays->count; i++) {
    const Region *region = arrays->regions[i];
    if (memcmp(region->data + region->bytes, zeros, sizeof zeros) != 0)
      return fail(error,
                  "the kernel wrote past the end of the array '%s', whose elements have %s bytes",
                  region->name, count_text(arrays->shapes[i].item_bytes).s);
  }
  return true;
}

static bool verify(Lab *lab, void *state) {
  Running *running = state;
  if (!team_run(lab->team, step, running) || !stayed_within(&running->arrays, &lab->error))
    return false;
  if (lab->plan->unchecked) return true;
  if (!team_run(lab->team, check, running)) return false;
  if (!running->right)
    return fail(&lab->error, "check() in %s returned false after %s step%s",
                basename(running->build->path), count_text(running->steps).s,
                plural(running->steps));
  return true;
}

static void report(const void *state, Snapshot *snapshot) {
  snapshot->peak_gflops = ((const Running *)state)->peak_gflops;
}

static void release(void *state) { elementwise_release(&((Running *)state)->arrays); }

const Executor kernel_executor = {.state_size = sizeof(Running),
                                  .build = build_kernel,
                                  .prepare = prepare,
                                  .step = step,
                                  .verify = verify,
                                  .report = report,
                                  .release = release};
