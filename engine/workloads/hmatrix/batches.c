#include "engine/workloads/hmatrix/batches.h"

#include "engine/workloads/hmatrix/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// No batch mixes two, since their shapes differ too much.
typedef enum { FACTOR_DENSE, FACTOR_V, FACTOR_U, FACTOR_COUNT } Factor;

// A low-rank leaf lies as v_0, u_0, v_1, u_1 and so on.
static Gemv gemv_of(const HMatrix *matrix, const Leaf *leaf, Factor factor, int64_t origin,
                    int64_t inner) {
  const Block *block = &leaf->block;
  int64_t a = (leaf->start - origin) / type_bytes(matrix->recipe.type),
          y = matrix->mesh->count + block->row;
  int ld = block->rows + block->columns;
  return factor == FACTOR_DENSE
             ? (Gemv){a, block->column, y, block->rows, block->columns, block->rows}
         : factor == FACTOR_V
             ? (Gemv){a, block->column, inner, block->columns, leaf->rank, ld, true}
             : (Gemv){a + block->columns, inner, y, block->rows, leaf->rank, ld};
}

// Returns how many there are. `tiles` may be NULL.
static int64_t cut_into_tiles(Gemv whole, Gemv *tiles) {
  Gemv first = gemv_tile(whole, 0, 0);
  int64_t count = 0;
  for (int column = 0; column < whole.columns; column += first.columns)
    for (int row = 0; row < whole.rows; row += first.rows, count++)
      if (tiles) tiles[count] = gemv_tile(whole, row, column);
  return count;
}

// Where some leaves' numbers are counted from, and where the first one's V x goes.
typedef struct {
  Range leaves;
  int64_t origin, inner;
} Run;

// The same for one factor of all the leaves.
static int64_t list_factor(const HMatrix *matrix, Run run, Factor factor, bool in_tiles,
                           Gemv *gemvs) {
  int64_t count = 0;
  for (const Leaf *leaf = matrix->leaves + run.leaves.begin; leaf < matrix->leaves + run.leaves.end;
       leaf++) {
    if (!leaf->rank || (leaf->rank == DENSE) != (factor == FACTOR_DENSE)) continue;
    Gemv gemv = gemv_of(matrix, leaf, factor, run.origin, run.inner);
    run.inner += leaf->rank;
    if (gemvs) gemvs[count] = gemv;
    count += in_tiles ? cut_into_tiles(gemv, gemvs ? gemvs + count : NULL) : 1;
  }
  return count;
}

static int64_t blocks_for(int rows, int columns) {
  return divide_up(rows, BLOCK_ROWS) * divide_up(columns, BLOCK_COLUMNS);
}

// Within one, the blocks needed down, and across, differ by less than a factor of two.
static int size_class(const Gemv *gemv) {
  return (int)(64 * ceil(log2((double)blocks_for(gemv->rows, 1))) +
               ceil(log2((double)blocks_for(1, gemv->columns))));
}

typedef struct {
  Sort sort;
  bool by_class;
} Order;

static int compare_gemvs(const void *left, const void *right, void *context) {
  const Gemv *a = left, *b = right;
  const Order *order = context;
  int sign = order->by_class ? size_class(a) - size_class(b) : 0;
  if (!sign) sign = layout_compare_shapes(order->sort, a->rows, a->columns, b->rows, b->columns);
  return sign ? sign : (a->a > b->a) - (a->a < b->a);
}

static void add_batches(Batches *batches, const BatchPlan *plan, Range gemvs) {
  bool counted = plan->batching == BATCH_PADDED || plan->batching == BATCH_VARIABLE ||
                 plan->batching == BATCH_GROUPED;
  Batch *batch = NULL;
  for (int64_t i = gemvs.begin; i < gemvs.end; i++) {
    const Gemv *gemv = &batches->gemvs[i];
    if (!batch || plan->batching == BATCH_SINGLE ||
        (counted && range_length(batch->gemvs) == plan->batch_count) ||
        (plan->batching == BATCH_GROUPED && size_class(gemv) != size_class(gemv - 1)))
      (batch = &batches->list[batches->count++])->gemvs.begin = i;
    *batch = (Batch){{batch->gemvs.begin, i + 1},
                     MAX(batch->rows, gemv->rows),
                     MAX(batch->columns, gemv->columns)};
  }
}

static double numbers_in(int rows, int columns) { return (double)rows * columns; }
static double blocks_in(int rows, int columns) { return (double)blocks_for(rows, columns); }

static void count_waste(Batches *batches, Batching batching) {
  double (*measure)(int rows, int columns) = batching == BATCH_PADDED ? numbers_in : blocks_in;
  double used = 0, all = 0;
  for (const Batch *batch = batches->list; batch < batches->list + batches->count; batch++) {
    all += (double)range_length(batch->gemvs) * measure(batch->rows, batch->columns);
    for (int64_t i = batch->gemvs.begin; i < batch->gemvs.end; i++)
      used += measure(batches->gemvs[i].rows, batches->gemvs[i].columns);
  }
  batches->wasted = 1 - used / all;
  batches->idle_blocks = batching == BATCH_PADDED ? 0 : all - used;
}

static void pad(Batches *batches, int size) {
  batches->unpadded = allocate(batches->gemv_count, sizeof(Gemv));
  memcpy(batches->unpadded, batches->gemvs, (size_t)batches->gemv_count * sizeof(Gemv));
  for (const Batch *batch = batches->list; batch < batches->list + batches->count; batch++) {
    for (int64_t i = batch->gemvs.begin; i < batch->gemvs.end; i++) {
      Gemv *gemv = &batches->gemvs[i];
      *gemv = (Gemv){batches->padded_numbers, gemv->in,    gemv->out,       batch->rows,
                     batch->columns,          batch->rows, gemv->transposed};
      batches->padded_numbers += (int64_t)batch->rows * batch->columns;
    }
  }
  batches->vectors += size; // the zeros reach past the end of each vector
}

static BatchPiece add_piece(Batches *batches, const HMatrix *matrix, Run run,
                            const BatchPlan *plan) {
  bool fused = plan->batching == BATCH_FUSED;
  Sort sort = matrix->recipe.plan.sort;
  Order order = {sort == SORT_AUTO ? SORT_GROUPS : sort, plan->batching == BATCH_GROUPED};
  BatchPiece piece = {.gemvs.begin = batches->gemv_count, .of_x.begin = batches->count};
  int64_t unbatched = batches->gemv_count;
  for (Factor factor = 0; factor < FACTOR_COUNT; factor++) {
    Gemv *gemvs = batches->gemvs + batches->gemv_count;
    int64_t count = list_factor(matrix, run, factor, fused, gemvs);
    if (!fused) qsort_r(gemvs, (size_t)count, sizeof(Gemv), compare_gemvs, &order);
    batches->gemv_count += count;
    if (fused && factor == FACTOR_DENSE) continue; // tiles are alike, so V's join them
    piece.of_x.end = piece.of_u.begin = batches->count;
    add_batches(batches, plan, (Range){unbatched, batches->gemv_count});
    unbatched = batches->gemv_count;
  }
  piece.gemvs.end = batches->gemv_count;
  piece.of_u.end = batches->count;
  return piece;
}

Batches batches_make(const HMatrix *matrix, const Range *pieces, int piece_count,
                     const BatchPlan *plan) {
  bool fused = plan->batching == BATCH_FUSED;
  Run all = {{pieces->begin, pieces[piece_count - 1].end}};
  if (range_length(all.leaves)) all.origin = matrix->leaves[all.leaves.begin].start;
  int64_t gemv_count = 0;
  for (Factor factor = 0; factor < FACTOR_COUNT; factor++)
    gemv_count += list_factor(matrix, all, factor, fused, NULL);
  Batches batches = {.gemvs = allocate(gemv_count, sizeof(Gemv)),
                     .list = allocate(fused ? 2 * (int64_t)piece_count : gemv_count, sizeof(Batch)),
                     .vectors = 2 * (int64_t)matrix->mesh->count,
                     .wasted = NAN};
  for (int i = 0; i < piece_count; i++) {
    batches.pieces[i] =
        add_piece(&batches, matrix, (Run){pieces[i], all.origin, batches.vectors}, plan);
    for (int64_t leaf = pieces[i].begin; leaf < pieces[i].end; leaf++)
      batches.vectors += MAX(matrix->leaves[leaf].rank, 0);
  }
  if (plan->batching != BATCH_SINGLE && plan->batching != BATCH_PLAIN)
    count_waste(&batches, plan->batching);
  if (plan->batching == BATCH_PADDED) pad(&batches, matrix->mesh->count);
  return batches;
}

void batches_free(Batches *batches) {
  free(batches->gemvs);
  free(batches->list);
  free(batches->unpadded);
}
