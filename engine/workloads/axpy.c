// y = a x + y.
//
// The numbers are small integers and a is a half, so every result is exact. The sign of a turns
// every few steps, so y never drifts, and its value tells whether each step touched each element.
#include "engine/workloads/executor.h"

#include "kernels/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STEPS_PER_TURN = 1021, PIECE = 1 << 20, VALUE_BITS = 9 };

typedef struct {
  Lab *lab;
  Type type;
  int64_t elements;
  AxpyKernel *kernel;
  Loop *loop;
  Region *x, *y, *out;
  struct {
    int64_t elements;
    void *x, *y, *out;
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
  if (axpy->out != axpy->y) return factor_at(steps - 1);
  int64_t phase = steps % (2 * (int64_t)STEPS_PER_TURN);
  return 0.5 * (double)MIN(phase, 2 * (int64_t)STEPS_PER_TURN - phase);
}

static void fill(void *state, Range range) {
  Axpy *axpy = state;
  for (int64_t i = range.begin; i < range.end; i++) {
    element_set(axpy->type, axpy->x->data, i, x_at(i));
    element_set(axpy->type, axpy->out->data, i, 0);
    element_set(axpy->type, axpy->y->data, i, first_y_at(i));
  }
}

static void move_to_gpu(Offload *offload, Axpy *axpy) {
  bool in_place = axpy->out == axpy->y;
  EACH_CARD (card, offload) {
    Range elements = offload_part(card, axpy->elements, CACHE_LINE),
          bytes = range_scaled(elements, type_bytes(axpy->type));
    axpy->cards[card->place].elements = range_length(elements);
    axpy->cards[card->place].x = offload_array(card, axpy->x, bytes, SENT);
    void *y = axpy->cards[card->place].y =
        offload_array(card, axpy->y, bytes, in_place ? SENT | FETCHED : SENT);
    axpy->cards[card->place].out = in_place ? y : offload_array(card, axpy->out, bytes, FETCHED);
  }
}

static bool prepare(Lab *lab, void *state) {
  Axpy *axpy = state;
  const Plan *plan = lab->plan;
  const Kernels *kernels = executor_kernels(plan, &lab->error);
  if (!kernels || !lab_has_room(lab, plan->data_bytes)) return false;
  ArrayShape arrays[MOST_PLANNED_ARRAYS];
  plan_arrays(plan, arrays);
  int64_t bytes = arrays->count * arrays->item_bytes;
  LoopShape shape = lab_loop_shape(lab, arrays->unit, PIECE);
  *axpy = (Axpy){lab,
                 plan->type,
                 plan->axpy.elements,
                 plan->axpy.store == STORE_STREAMING ? kernels->axpy_streaming : kernels->axpy,
                 loop_create(shape),
                 .steps = allocate(plan->threads, CACHE_LINE)};
  axpy->x = lab_array(lab, "x", bytes);
  axpy->y = lab_array(lab, "y", bytes);
  axpy->out = plan->axpy.store == STORE_INPLACE ? axpy->y : lab_array(lab, "z", bytes);
  if (!axpy->x || !axpy->y || !axpy->out || !lab_fill(lab, shape, axpy->elements, fill, axpy))
    return false;
  if (lab->offload) move_to_gpu(lab->offload, axpy);
  return true;
}

static void step(Worker *worker, void *state) {
  Axpy *axpy = state;
  double a = factor_at((*steps_of(axpy, worker->index))++);
  Cursor cursor = loop_begin(axpy->loop, worker, worker->position, axpy->elements);
  for (Range range; loop_next(&cursor, &range);) {
    Range bytes = range_scaled(range, type_bytes(axpy->type));
    axpy->kernel(range_length(range), a, axpy->x->data + bytes.begin, axpy->y->data + bytes.begin,
                 axpy->out->data + bytes.begin);
    region_visit(axpy->x, worker, bytes, 1);
    region_visit(axpy->y, worker, bytes, 1);
    region_visit(axpy->out, worker, bytes, 1);
    worker_did(worker, range_length(range));
  }
}

static void launch(Offload *offload, void *state) {
  Axpy *axpy = state;
  double a = factor_at((*steps_of(axpy, 0))++);
  EACH_CARD (card, offload) {
    int i = card->place;
    if (axpy->cards[i].elements)
      card->cuda->axpy(card->device, card->code, axpy->type, axpy->cards[i].elements, a,
                       axpy->cards[i].x, axpy->cards[i].y, axpy->cards[i].out);
  }
}

static void check(Worker *worker, void *state) {
  Axpy *axpy = state;
  double net = net_factor(axpy, *steps_of(axpy, 0));
  Range own = range_part(axpy->elements, 1, worker->index, worker->count);
  for (int64_t i = own.begin; i < own.end && (i % PIECE || !worker_cancelled(worker)); i++) {
    if (element_get(axpy->type, axpy->out->data, i) == first_y_at(i) + net * x_at(i)) continue;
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

static void release(void *state) {
  Axpy *axpy = state;
  if (axpy->out != axpy->y) region_free(axpy->out);
  region_free(axpy->x);
  region_free(axpy->y);
  loop_free(axpy->loop);
  free(axpy->steps);
}

const Executor axpy_executor = {sizeof(Axpy), prepare, step, launch, NULL, verify, NULL, release};
