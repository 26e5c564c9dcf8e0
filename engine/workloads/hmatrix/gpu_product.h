// y = A x on a GPU. There are two pairs of x and y, so that a solver need not copy its vectors.
//
// Each further card takes a run of the leaves. It gets x from the first, which adds up their y.
#pragma once

#include "engine/workloads/hmatrix/batches.h"
#include "engine/workloads/hmatrix/exchange.h"

typedef struct GpuProduct {
  BatchPlan plan;
  Batches batches;
  int64_t size;
  int64_t stride;          // from one pair's array of vectors to the other's
  Gemvs all;               // as they are multiplied
  Gemvs unpadded;          // of BATCH_PADDED
  struct GpuProduct *next; // on the next card

  // Of the first card:
  double *parts;      // every card's y
  Exchange *exchange; // or NULL
  double *host_y;     // for that
} GpuProduct;

// Sends the lab's matrix, which lies in `stored`.
bool gpu_product_prepare(Lab *lab, Region *stored, Exchange *exchange, GpuProduct *product);
void gpu_product_release(GpuProduct *product);

static inline double *gpu_product_x(const GpuProduct *product, int pair) {
  return product->all.vectors + pair * product->stride;
}
static inline double *gpu_product_y(const GpuProduct *product, int pair) {
  return gpu_product_x(product, pair) + product->size;
}

// Before the products of a step, in which the matrix may have been sent anew.
void gpu_product_begin_step(Offload *offload, const GpuProduct *product);
void gpu_product_queue(Offload *offload, const GpuProduct *product, int pair);
