// C += A B: the data, and its check.
//
// A and B hold multiples of 1/8 up to 1, so that one step from a fresh C is exact even in f32 (for
// any k at which the sums stay below 2^18). The check can then be strict enough to see one product
// that is missing.
#include "engine/workloads/gemm/five_loops.h"

#include "engine/workloads/common/peak.h"
#include "kernels/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PIECE = 1 << 18, SEED_A = 1, SEED_B, SEED_C, SEED_V };

typedef struct {
  Type type;
  int64_t m, n, k;
  Region *a, *b, *c;
  FiveLoops *loops; // or else
  Gemm on_cards[MOST_DEVICES][MOST_PIECES];
  double peak_gflops;
  double *b_times_v, *difference; // of the check
  _Atomic int64_t wrong_row;
} Matrices;

typedef struct {
  Type type;
  Region *matrix;
  int64_t rows;
  uint64_t seed;
} Filling;

// From -1 to 1, without 0.
static double value_at(uint64_t seed, int64_t index) {
  int eighths = (int)(random_bits(seed, index) >> 60) - 8;
  return (eighths + (eighths >= 0)) / 8.0;
}

static void fill_columns(void *context, Range columns) {
  const Filling *filling = context;
  for (int64_t i = columns.begin * filling->rows; i < columns.end * filling->rows; i++)
    element_set(filling->type, filling->matrix->data, i, value_at(filling->seed, i));
}

// Columns go to the threads in the order of their positions, as JC and PC hand them out.
static Region *create_matrix(Lab *lab, const char *name, int64_t rows, int64_t columns,
                             uint64_t seed) {
  Filling filling = {lab->plan->type,
                     lab_array(lab, name, rows * columns * type_bytes(lab->plan->type)), rows,
                     seed};
  LoopShape shape = {SCHEDULE_STATIC, lab->plan->threads, CHUNK_BLOCK, 1, divide_up(PIECE, rows)};
  if (filling.matrix && lab_fill(lab, shape, columns, fill_columns, &filling))
    return filling.matrix;
  region_free(filling.matrix);
  return NULL;
}

// Each card has all of A, and its own columns of B and C.
static bool move_to_gpu(Lab *lab, Matrices *gemm) {
  int64_t m = gemm->m, k = gemm->k, word = type_bytes(gemm->type);
  EACH_CARD (card, lab->offload) {
    bool whole_squares = gemm->n >= (int64_t)GEMM_SIDE * card->count * card->pieces;
    CardShare columns = offload_share(card, gemm->n, whole_squares ? GEMM_SIDE : 1);
    char *a = offload_array(card, gemm->a, &(CardShare){{0, k}, {{0, k}}}, m * word, SENT),
         *b = offload_array(card, gemm->b, &columns, k * word, SENT),
         *c = offload_array(card, gemm->c, &columns, m * word, SENT | FETCHED);
    if (!offload_sound(card, &lab->error)) return false;
    for (int piece = 0; piece < card->pieces; piece++) {
      int64_t first = columns.pieces[piece].begin - columns.all.begin;
      gemm->on_cards[card->place][piece] = (Gemm){.m = m,
                                                  .n = range_length(columns.pieces[piece]),
                                                  .k = k,
                                                  .a = {a, m},
                                                  .b = {b + first * k * word, k},
                                                  .c = c + first * m * word,
                                                  .ldc = m};
    }
  }
  return true;
}

static bool prepare(Lab *lab, void *state) {
  Matrices *gemm = state;
  const Plan *plan = lab->plan;
  const Kernels *kernels = executor_kernels(plan, &lab->error);
  int64_t m = gemm_plan(plan)->m, n = gemm_plan(plan)->n, k = gemm_plan(plan)->k;
  if (!kernels || !lab_has_room(lab, plan->demand.footprint + 8 * (double)(m + k))) return false;
  *gemm = (Matrices){.type = plan->type,
                     .m = m,
                     .n = n,
                     .k = k,
                     .b_times_v = allocate(k, sizeof(double)),
                     .difference = allocate(m, sizeof(double))};
  if (!lab->offload) gemm->peak_gflops = peak_measure(lab);
  if (!(gemm->a = create_matrix(lab, "A", m, k, SEED_A)) ||
      !(gemm->b = create_matrix(lab, "B", k, n, SEED_B)) ||
      !(gemm->c = create_matrix(lab, "C", m, n, SEED_C)))
    return false;
  if (lab->offload) return move_to_gpu(lab, gemm);
  gemm->loops = five_loops_create(lab, kernels, gemm->a, gemm->b, gemm->c);
  return gemm->loops;
}

static void step(Worker *worker, void *state) {
  five_loops_run(((Matrices *)state)->loops, worker);
}

static void launch(Offload *offload, void *state) {
  const Matrices *gemm = state;
  for (int piece = 0; piece < offload->pieces; piece++) {
    EACH_CARD (card, offload) {
      const Gemm *own = &gemm->on_cards[card->place][piece];
      if (!own->n) continue;
      offload_start_piece(card, piece);
      card->cuda->gemm(card->device, card->code, gemm->type, own);
      offload_end_piece(card, piece);
    }
  }
}

// Every column has a weight of its own, so that errors in a row cannot cancel.
static double weight_at(int64_t column) { return (double)(1 + random_below(SEED_V, column, 1024)); }

static void refill_c(Worker *worker, void *state) {
  const Matrices *gemm = state;
  Range columns = range_part(gemm->n, 1, worker->index, worker->count);
  for (int64_t j = columns.begin; j < columns.end && !worker_cancelled(worker); j++)
    fill_columns(&(Filling){gemm->type, gemm->c, gemm->m, SEED_C}, (Range){j, j + 1});
}

// Compares (C after - C before) v with A (B v), in O(n^2).
static void check(Worker *worker, void *state) {
  Matrices *gemm = state;
  int64_t m = gemm->m, n = gemm->n, k = gemm->k;
  Range rows = range_part(m, 8, worker->index, worker->count),
        depth = range_part(k, 8, worker->index, worker->count);
  for (int64_t p = depth.begin; p < depth.end; p++) gemm->b_times_v[p] = 0;
  for (int64_t i = rows.begin; i < rows.end; i++) gemm->difference[i] = 0;
  for (int64_t j = 0; j < n && !worker_cancelled(worker); j++) {
    double weight = weight_at(j);
    for (int64_t p = depth.begin; p < depth.end; p++)
      gemm->b_times_v[p] += weight * value_at(SEED_B, j * k + p);
    for (int64_t i = rows.begin; i < rows.end; i++)
      gemm->difference[i] += weight * (element_get(gemm->type, gemm->c->data, j * m + i) -
                                       value_at(SEED_C, j * m + i));
  }
  if (!worker_meet(worker)) return;
  for (int64_t p = 0; p < k && !worker_cancelled(worker); p++)
    for (int64_t i = rows.begin; i < rows.end; i++)
      gemm->difference[i] -= value_at(SEED_A, p * m + i) * gemm->b_times_v[p];
  for (int64_t i = rows.begin; i < rows.end; i++)
    if (gemm->difference[i] != 0) gemm->wrong_row = i;
}

static bool verify(Lab *lab, void *state) {
  Matrices *gemm = state;
  gemm->wrong_row = -1;
  if (!team_run(lab->team, refill_c, gemm)) return false;
  if (lab->offload) offload_resend(lab->offload, gemm->c);
  return lab_step(lab, step, launch, gemm) && team_run(lab->team, check, gemm) &&
         (gemm->wrong_row < 0 ||
          fail(&lab->error, "row %" PRId64 " of the product is wrong", (int64_t)gemm->wrong_row));
}

static void report(const void *state, Snapshot *snapshot) {
  const Matrices *gemm = state;
  if (!gemm->loops) return;
  snapshot->peak_gflops = gemm->peak_gflops;
  five_loops_owners(gemm->loops, ((GemmFacts *)snapshot->facts)->owners);
}

static void release(void *state) {
  Matrices *gemm = state;
  five_loops_free(gemm->loops);
  region_free(gemm->a);
  region_free(gemm->b);
  region_free(gemm->c);
  free(gemm->b_times_v);
  free(gemm->difference);
}

const Executor gemm_executor = {.state_size = sizeof(Matrices),
                                .prepare = prepare,
                                .step = step,
                                .launch = launch,
                                .verify = verify,
                                .report = report,
                                .release = release};
