// The H-matrix-vector product on its own.
#include "engine/workloads/hmatrix/product.h"

#include <string.h>

static bool prepare(Lab *lab, void *state) {
  Product *product = state;
  if (!product_prepare(lab, product)) return false;
  if (!lab->offload) return true;
  int64_t bytes = product->size * (int64_t)sizeof(double);
  const GpuProduct *gpu = &product->gpu;
  memcpy(gpu->host_x, product->matrix->reference.x, (size_t)bytes);
  offload_join(lab->offload, gpu->host_x, gpu_product_x(gpu, 0), bytes, SENT);
  offload_join(lab->offload, gpu->host_y, gpu_product_y(gpu, 0), bytes, FETCHED);
  return true;
}

static void step(Worker *worker, void *state) {
  Product *product = state;
  product_apply(product, worker, product->matrix->reference.x, product->y);
}

static void launch(Offload *offload, void *state) {
  const Product *product = state;
  gpu_product_queue(offload, &product->gpu, 0, true);
}

static Work count(void *state, int64_t steps) { return product_work(state, steps); }
static bool verify(Lab *lab, void *state) { return product_verify(lab, state); }
static void report(const void *state, Snapshot *snapshot) { product_report(state, snapshot); }
static void release(void *state) { product_release(state); }

const Executor gemv_executor = {.state_size = sizeof(Product),
                                .prepare = prepare,
                                .step = step,
                                .launch = launch,
                                .count = count,
                                .verify = verify,
                                .report = report,
                                .release = release,
                                .free_kept = hmatrix_free};
