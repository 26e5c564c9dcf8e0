// y = A x for the lab's H-matrix.
//
// Leaves overlap in y. Each thread therefore adds its leaves into a vector of its own, and these
// are then summed in order: no atomics, and under the static schedule the same bits every time.
#pragma once

#include "engine/workloads/hmatrix/exchange.h"
#include "engine/workloads/hmatrix/gpu_product.h"
#include "engine/workloads/hmatrix/provide.h"

// A thread's leaves touch few of the rows, so only those bands of its vector are gathered.
enum { BAND_ROWS = 64 };

static inline Range bands_of(Range rows) {
  return (Range){rows.begin / BAND_ROWS, divide_up(rows.end, BAND_ROWS)};
}

typedef struct {
  double *sum;
  bool *touched; // each band
} Partial;

typedef struct {
  HMatrix *matrix;
  int size;
  DenseKernel *dense;
  LowRankKernel *low_rank;
  Region *stored, *workspace;
  Loop *loop;
  Partial *partials;
  double *y; // for products that no one else wants the result of
  double error;
  Exchange *exchange; // NULL unless there are other ranks, on the CPUs
  GpuProduct gpu;     // if the lab has one
} Product;

bool product_prepare(Lab *lab, Product *product);
void product_release(Product *product);

// The rows of y that a worker writes.
Range product_rows(const Product *product, const Worker *worker);
// All of x must be ready, and have a vector's room. On return, only the worker's own rows of y are.
// False if cancelled.
bool product_apply(Product *product, Worker *worker, const double *x, double *y);

// The same as a whole, by the team or the GPU, into `product->y`.
bool product_take(Lab *lab, Product *product, const double *x);

Work product_work(const Product *product, int64_t products);
// Measures the error of a product against exact rows.
bool product_verify(Lab *lab, Product *product);
void product_report(const Product *product, Snapshot *snapshot);
