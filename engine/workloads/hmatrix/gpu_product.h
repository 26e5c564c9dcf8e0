// y = A x on GPUs. There are two pairs of x and y, so that a solver need not copy its vectors.
//
// Each card takes a run of the leaves. The others get x from the first, which also gets the sum.
#pragma once

#include "engine/workloads/hmatrix/batches.h"
#include "engine/workloads/hmatrix/gpu_gather.h"

typedef struct {
  Batches batches;
  int64_t stride;         // from one pair's array of vectors to the other's
  Gemvs all;              // as they are multiplied
  Gemvs unpadded;         // of BATCH_PADDED
  const Segment *streams; // of BATCH_SINGLE: the y of each
} CardProduct;

typedef struct {
  BatchPlan plan;
  int64_t size;
  CardProduct cards[MOST_DEVICES];
  Gather *gather;          // or NULL
  double *host_x, *host_y; // through which the first pair crosses the link
} GpuProduct;

// Sends the lab's matrix, which lies in `stored`.
bool gpu_product_prepare(Lab *lab, Region *stored, GpuProduct *product);
void gpu_product_release(GpuProduct *product);

// On the first card.
static inline double *gpu_product_x(const GpuProduct *product, int pair) {
  return product->cards->all.vectors + pair * product->cards->stride;
}
static inline double *gpu_product_y(const GpuProduct *product, int pair) {
  return gpu_product_x(product, pair) + product->size;
}

// Before the first product of a step, the matrix may have been sent anew.
void gpu_product_queue(Offload *offload, const GpuProduct *product, int pair, bool first_in_step);
