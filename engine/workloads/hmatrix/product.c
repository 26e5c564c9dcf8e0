#include "engine/workloads/hmatrix/product.h"

#include "engine/runtime/ranks.h"
#include "engine/workloads/hmatrix/layout.h"

#include "engine/workloads/hmatrix/reference.h"
#include "engine/workloads/hmatrix/statistics.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool product_prepare(Lab *lab, Product *product) {
  const Kernels *kernels = executor_kernels(lab->plan, &lab->error);
  if (!kernels || !(product->stored = hmatrix_provide(lab))) return false;
  int threads = lab->plan->threads;
  product->matrix = lab_matrix(lab);
  product->size = lab_matrix(lab)->mesh->count;
  bool packed = matrix_plan(lab->plan)->packed;
  product->dense = packed ? kernels->packed_dense : kernels->dense;
  product->low_rank = packed ? kernels->packed_low_rank : kernels->low_rank;
  product->error = NAN;
  product->y = allocate(product->size, sizeof(double));
  if (lab->offload) return gpu_product_prepare(lab, product->stored, &product->gpu);
  product->exchange = exchange_create(lab_matrix(lab));
  product->loop = loop_create(layout_loop_shape(lab, lab_matrix(lab)));
  product->partials = allocate(threads, sizeof(Partial));
  // Small pages, so that each thread's sum comes to lie on its own node.
  int64_t sum_bytes = vector_room(lab_matrix(lab)) * (int64_t)sizeof(double),
          each = round_up(sum_bytes + divide_up(product->size, BAND_ROWS), getpagesize());
  if (!memory_fits((double)(threads * each), memory_available(), &lab->error) ||
      !(product->workspace = region_map(threads * each, false, &lab->error)))
    return false;
  for (int i = 0; i < threads; i++) {
    char *own = product->workspace->data + i * each;
    product->partials[i] = (Partial){(double *)own, (bool *)(own + sum_bytes)};
  }
  return true;
}

void product_release(Product *product) {
  gpu_product_release(&product->gpu);
  exchange_free(product->exchange);
  region_free(product->workspace);
  loop_free(product->loop);
  free(product->partials);
  free(product->y);
}

Range product_rows(const Product *product, const Worker *worker) {
  return range_part(product->size, CACHE_LINE / sizeof(double), worker->position, worker->count);
}

static void add_leaves(const Product *product, const Worker *worker, Range leaves,
                       const double *x) {
  const Partial *partial = &product->partials[worker->index];
  Range marked = {0}; // neighbours mostly have the same rows
  for (Leaf *leaf = product->matrix->leaves + leaves.begin;
       leaf < product->matrix->leaves + leaves.end; leaf++) {
    const Block *block = &leaf->block;
    Range bands = bands_of((Range){block->row, block->row + block->rows});
    if (bands.begin < marked.begin || bands.end > marked.end) {
      memset(partial->touched + bands.begin, true, (size_t)range_length(bands));
      marked = bands;
    }
    if (leaf->rank == DENSE)
      product->dense(block->rows, block->columns, leaf->data, x + block->column,
                     partial->sum + block->row);
    else if (leaf->rank)
      product->low_rank(block->rows, block->columns, leaf->rank, leaf->data, x + block->column,
                        partial->sum + block->row);
    if (worker->tracing && leaf->worker != worker->index)
      atomic_store_explicit(&leaf->worker, (int16_t)worker->index, memory_order_relaxed);
  }
}

// Leaves the partial sums zero for the next product.
static void gather(const Product *product, const Worker *worker, double *restrict y) {
  Range own = product_rows(product, worker), bands = bands_of(own);
  for (int64_t i = own.begin; i < own.end; i++) y[i] = 0;
  for (const Partial *partial = product->partials; partial < product->partials + worker->count;
       partial++) {
    double *restrict sum = partial->sum;
    for (int64_t band = bands.begin; band < bands.end; band++) {
      if (!partial->touched[band]) continue;
      for (int64_t i = MAX(own.begin, band * BAND_ROWS), end = MIN(own.end, (band + 1) * BAND_ROWS);
           i < end; i++) {
        y[i] += sum[i];
        sum[i] = 0;
      }
    }
  }
}

// The first worker talks. The others' wait for it is MPI's time too.
static bool add_up_ranks(const Product *product, Worker *worker, double *y) {
  if (!worker_meet(worker)) return false;
  worker_turn_to(worker, ACTIVITY_MPI);
  if (!worker->index) exchange_parts(product->exchange, y);
  bool going = worker_meet(worker);
  worker_turn_to(worker, ACTIVITY_GATHER);
  exchange_add_up(product->exchange, product_rows(product, worker), y);
  return going;
}

bool product_apply(Product *product, Worker *worker, const double *x, double *y) {
  Activity before = worker_turn_to(worker, ACTIVITY_COMPUTE);
  memset(product->partials[worker->index].touched, false,
         (size_t)divide_up(product->size, BAND_ROWS));
  Cursor cursor = loop_begin(product->loop, worker, worker->position, product->matrix->facts.bytes);
  for (Range bytes; loop_next(&cursor, &bytes);) {
    add_leaves(product, worker, layout_leaves_in(product->matrix, bytes), x);
    region_visit(product->stored, worker, bytes, 1);
    worker_did(worker, range_length(bytes));
  }
  worker_turn_to(worker, ACTIVITY_GATHER);
  bool going = worker_meet(worker);
  if (going) gather(product, worker, y);
  if (going && product->exchange) going = add_up_ranks(product, worker, y);
  worker_turn_to(worker, before);
  return going;
}

Work product_work(const Product *product, int64_t products) {
  const MatrixFacts *own = &product->matrix->facts;
  return (Work){.flops = 2 * (double)products * (double)own->numbers,
                .bytes = (double)products * (double)own->bytes};
}

typedef struct {
  Product *product;
  const double *x;
} Taking;

static void take_by_team(Worker *worker, void *context) {
  const Taking *taking = context;
  product_apply(taking->product, worker, taking->x, taking->product->y);
}

static void take_on_gpu(Offload *offload, void *context) {
  const Taking *taking = context;
  const GpuProduct *gpu = &taking->product->gpu;
  int64_t bytes = gpu->size * (int64_t)sizeof(double);
  offload->cuda->copy(offload->device, 0, gpu_product_x(gpu, 0), gpu->host_x, bytes, TO_DEVICE);
  gpu_product_queue(offload, gpu, 0, true);
  offload->cuda->copy(offload->device, 0, gpu->host_y, gpu_product_y(gpu, 0), bytes, TO_HOST);
}

bool product_take(Lab *lab, Product *product, const double *x) {
  size_t bytes = (size_t)product->size * sizeof *x;
  if (lab->offload) memcpy(product->gpu.host_x, x, bytes);
  if (!lab_step(lab, take_by_team, take_on_gpu, &(Taking){product, x})) return false;
  if (lab->offload) memcpy(product->y, product->gpu.host_y, bytes);
  return true;
}

static double error_aimed_at(const Recipe *recipe) {
  return fmax(recipe->plan.eps, recipe->type == TYPE_F32 ? (double)FLT_EPSILON : 0);
}

bool product_verify(Lab *lab, Product *product) {
  const HMatrix *matrix = product->matrix;
  if (!product_take(lab, product, matrix->reference.x)) return false;
  product->error = reference_error(&matrix->reference, product->y);
  // This looks for a wrong product. eps is an aim: for one x the error can be a few times that.
  double allowed = 10 * error_aimed_at(&matrix->recipe);
  double worst = isnan(product->error) ? HUGE_VAL : product->error;
  ranks_take_largest(&worst, 1); // so that all go on to a solve, or none
  return worst <= allowed ||
         fail(&lab->error, "the product's error is %.2g, where %.2g is allowed", worst, allowed);
}

void product_report(const Product *product, Snapshot *snapshot) {
  const Mesh *mesh = product->matrix->mesh;
  HMatrixFacts *facts = snapshot->facts;
  facts->matrix = product->matrix->whole;
  snapshot->data_bytes = (double)product->matrix->facts.bytes;
  facts->matrix.error = product->error;
  if (product->gpu.size) // the panels of a mesh file are known only now
    settings_put(&snapshot->resolved, KNOB_BATCH_COUNT,
                 text("%lld", (long long)product->gpu.plan.batch_count).s);
  const Recipe *recipe = &product->matrix->recipe;
  if (product->error > recipe->plan.eps)
    notes_add(
        &snapshot->notes,
        text("The product's error is %.3g, which is more than --eps %g. For a smaller error, %s.",
             product->error, recipe->plan.eps,
             error_aimed_at(recipe) > recipe->plan.eps ? "use --type f64" : "lower --eps"));
  statistics_owners(product->matrix, facts->owners);
  for (int i = 0; i < mesh->notes.count; i++) notes_add(&snapshot->notes, mesh->notes.lines[i]);
}
