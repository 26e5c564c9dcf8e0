#include "engine/workloads/calibration/probes.h"

#include <stdlib.h>

enum { ROWS = 32, COLUMNS = 256, PIECE_BYTES = sizeof(double) * ROWS * COLUMNS, LONGEST = 64 };

typedef struct {
  alignas(CACHE_LINE) double sums[ROWS + KERNEL_OVERREAD / sizeof(double)];
} Sums;

typedef struct {
  const Kernels *kernels;
  Region *data;
  int64_t pieces;
  Loop *loop;
  Sums *sums; // of each worker
  double ones[COLUMNS + KERNEL_OVERREAD / sizeof(double)];
} Reading;

static void fill_pieces(void *state, Range pieces) {
  double *data = (double *)((Reading *)state)->data->data;
  for (int64_t i = pieces.begin * ROWS * COLUMNS; i < pieces.end * ROWS * COLUMNS; i++) data[i] = 1;
}

static bool prepare_reading(Lab *lab, void *state) {
  Reading *reading = state;
  LoopShape shape = lab_loop_shape(lab, 1, LONGEST);
  *reading = (Reading){kernels_for(lab->plan->isa, TYPE_F64),
                       .pieces = divide_up((int64_t)lab->plan->demand.footprint, PIECE_BYTES),
                       loop_create(shape), allocate(lab->plan->threads, sizeof(Sums))};
  for (int i = 0; i < COLUMNS; i++) reading->ones[i] = 1;
  return lab_has_room(lab, lab->plan->demand.footprint) &&
         (reading->data = lab_array(lab, "data", reading->pieces * PIECE_BYTES)) &&
         lab_fill(lab, shape, reading->pieces, fill_pieces, reading);
}

static void read_all(Worker *worker, void *state) {
  Reading *reading = state;
  Cursor cursor = loop_begin(reading->loop, worker, worker->position, reading->pieces);
  for (Range pieces; loop_next(&cursor, &pieces);)
    for (int64_t piece = pieces.begin; piece < pieces.end; piece++)
      reading->kernels->dense(ROWS, COLUMNS, reading->data->data + piece * PIECE_BYTES,
                              reading->ones, reading->sums[worker->index].sums);
}

static Work count_bytes(void *state, int64_t steps) {
  double bytes = (double)steps * (double)((Reading *)state)->data->bytes;
  return (Work){bytes / 4, bytes};
}

static bool verify_reading(Lab *lab, void *state) {
  Reading *reading = state;
  for (int i = 0; i < lab->plan->threads; i++) reading->sums[i] = (Sums){0};
  if (!team_run(lab->team, read_all, reading)) return false;
  double sum = 0;
  for (int i = 0; i < lab->plan->threads * ROWS; i++) sum += reading->sums[i / ROWS].sums[i % ROWS];
  return sum == (double)reading->pieces * ROWS * COLUMNS ||
         fail(&lab->error, "the sum of what was read is wrong");
}

static void release_reading(void *state) {
  Reading *reading = state;
  region_free(reading->data);
  loop_free(reading->loop);
  free(reading->sums);
}

const Executor reading_executor = {.state_size = sizeof(Reading),
                                   .prepare = prepare_reading,
                                   .step = read_all,
                                   .count = count_bytes,
                                   .verify = verify_reading,
                                   .release = release_reading};
