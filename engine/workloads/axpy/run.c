// Runs axpy, and checks it.
//
// The numbers are small integers and a is a half, so every result is exact. The sign of a turns
// every few steps, so y never drifts, and its value tells whether each step touched each element.
#include "engine/workloads/axpy/axpy.h"

#include "engine/workloads/common/elementwise.h"
#include "engine/workloads/common/peak.h"
#include "kernels/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { X, Y, Z };
enum { STEPS_PER_TURN = 1021, PIECE = 1 << 20, VALUE_BITS = 9 };

typedef struct {
  Type type;
  AxpyKernel *kernel;
  ChainKernel *chain;
  int64_t more; // multiply-adds after the first
  double peak_gflops;
  Elementwise arrays;
  int out; // the array that gets the result: Y, or Z
  struct {
    CardShare elements;
    char *x, *y, *out;
  } cards[MOST_DEVICES];
  int64_t *steps; // each worker's count, a cache line apart
  _Atomic int64_t wrong_element;
} Axpy;

static int64_t *steps_of(const Axpy *axpy, int worker) {
  return axpy->steps + (int64_t)worker * CACHE_LINE / 8;
}
static double x_at(int64_t i) { return (double)(1 + (random_bits(1, i) >> (64 - VALUE_BITS))); }
static double first_y_at(int64_t i) { return (double)(random_bits(2, i) >> (64 - VALUE_BITS)); }
static double factor_at(int64_t step) { return step / STEPS_PER_TURN % 2 ? -0.5 : 0.5; }

// What multiple of x the result holds after so many steps.
static double net_factor(const Axpy *axpy, int64_t steps) {
  if (axpy->out != Y) return factor_at(steps - 1);
  int64_t phase = steps % (2 * (int64_t)STEPS_PER_TURN);
  return 0.5 * (double)MIN(phase, 2 * (int64_t)STEPS_PER_TURN - phase);
}

static void fill(void *state, Range range) {
  Axpy *axpy = state;
  for (int64_t i = range.begin; i < range.end; i++) {
    element_set(axpy->type, axpy->arrays.data[X], i, x_at(i));
    element_set(axpy->type, axpy->arrays.data[axpy->out], i, 0);
    element_set(axpy->type, axpy->arrays.data[Y], i, first_y_at(i));
  }
}

static void move_to_gpu(Offload *offload, Axpy *axpy) {
  bool in_place = axpy->out == Y;
  Region *const *regions = axpy->arrays.regions;
  EACH_CARD (card, offload) {
    CardShare *share = &axpy->cards[card->place].elements;
    int64_t word = type_bytes(axpy->type);
    *share = offload_share(card, axpy->arrays.elements, CACHE_LINE);
    axpy->cards[card->place].x = offload_array(card, regions[X], share, word, SENT);
    void *y = axpy->cards[card->place].y =
        offload_array(card, regions[Y], share, word, in_place ? SENT | FETCHED : SENT);
    axpy->cards[card->place].out =
        in_place ? y : offload_array(card, regions[Z], share, word, FETCHED);
  }
}

static bool prepare(Lab *lab, void *state) {
  Axpy *axpy = state;
  const Plan *plan = lab->plan;
  const Kernels *kernels = executor_kernels(plan, &lab->error);
  if (!kernels) return false;
  Store store = axpy_store(&plan->asked);
  *axpy = (Axpy){.type = plan->type,
                 .kernel = store == STORE_STREAMING ? kernels->axpy_streaming : kernels->axpy,
                 .chain = kernels->axpy_chain,
                 .more = *axpy_flops(plan) / 2 - 1,
                 .peak_gflops = *axpy_flops(plan) > 2 ? peak_measure(lab) : NAN,
                 .out = store == STORE_INPLACE ? Y : Z,
                 .steps = allocate(plan->threads, CACHE_LINE)};
  if (!elementwise_prepare(lab, &axpy->arrays, fill, axpy)) return false;
  if (lab->offload) move_to_gpu(lab->offload, axpy);
  return !lab->offload || offload_sound(lab->offload, &lab->error);
}

static void step(Worker *worker, void *state) {
  Axpy *axpy = state;
  double a = factor_at((*steps_of(axpy, worker->index))++);
  char *x = axpy->arrays.data[X], *y = axpy->arrays.data[Y], *out = axpy->arrays.data[axpy->out];
  Cursor cursor = elementwise_begin(&axpy->arrays, worker);
  for (Range range; elementwise_next(&axpy->arrays, worker, &cursor, &range);) {
    int64_t at = range.begin * type_bytes(axpy->type);
    if (axpy->more)
      axpy->chain(range_length(range), a, 1, axpy->more, x + at, y + at, out + at);
    else
      axpy->kernel(range_length(range), a, x + at, y + at, out + at);
  }
}

static void launch(Offload *offload, void *state) {
  Axpy *axpy = state;
  double a = factor_at((*steps_of(axpy, 0))++);
  for (int piece = 0; piece < offload->pieces; piece++) {
    EACH_CARD (card, offload) {
      int i = card->place;
      Range elements = axpy->cards[i].elements.pieces[piece];
      int64_t at = (elements.begin - axpy->cards[i].elements.all.begin) * type_bytes(axpy->type);
      if (!range_length(elements)) continue;
      offload_start_piece(card, piece);
      card->cuda->axpy(card->device, card->code, axpy->type, range_length(elements), a,
                       axpy->cards[i].x + at, axpy->cards[i].y + at, axpy->cards[i].out + at);
      offload_end_piece(card, piece);
    }
  }
}

static void check(Worker *worker, void *state) {
  Axpy *axpy = state;
  double net = net_factor(axpy, *steps_of(axpy, 0));
  Range own = range_part(axpy->arrays.elements, 1, worker->index, worker->count);
  for (int64_t i = own.begin; i < own.end && (i % PIECE || !worker_cancelled(worker)); i++) {
    if (element_get(axpy->type, axpy->arrays.data[axpy->out], i) ==
        first_y_at(i) + net * (x_at(i) + (double)axpy->more))
      continue;
    axpy->wrong_element = i;
    return;
  }
}

static bool verify(Lab *lab, void *state) {
  Axpy *axpy = state;
  axpy->wrong_element = -1;
  do { // with a net of 0, a kernel that does nothing would pass
    if (!lab_step(lab, step, launch, axpy)) return false;
  } while (net_factor(axpy, *steps_of(axpy, 0)) == 0);
  return team_run(lab->team, check, axpy) &&
         (axpy->wrong_element < 0 || fail(&lab->error, "element %" PRId64 " of the result is wrong",
                                          (int64_t)axpy->wrong_element));
}

static void report(const void *state, Snapshot *snapshot) {
  snapshot->peak_gflops = ((const Axpy *)state)->peak_gflops;
}

static void release(void *state) {
  Axpy *axpy = state;
  elementwise_release(&axpy->arrays);
  free(axpy->steps);
}

const Executor axpy_executor = {.state_size = sizeof(Axpy),
                                .prepare = prepare,
                                .step = step,
                                .launch = launch,
                                .verify = verify,
                                .report = report,
                                .release = release,
                                .calls_only_level_1_blas = true};
