// Two steps on a few columns at a time: their dot products with a vector, and adding multiples of
// them to one. A column's last vector runs on into whatever follows, and those lanes are masked, so
// nothing needs padding.
#pragma once

#include "kernels/vector/doubles.h"

enum { FEW = 4 };
#define FETCH_REALS (sizeof(Real) == sizeof(double) ? FETCH_DOUBLES : FETCH_NARROW)

typedef Real Stored
    __attribute__((vector_size(DOUBLE_LANES * sizeof(Real)), aligned(sizeof(Real)), may_alias));

// Woven columns lie in the order in which they are read: a vector of each in turn, and at the end
// the rest of each. They come from memory; others are taken to be in the cache.
typedef struct {
  int count;  // a constant, up to FEW
  bool woven; // a constant
  int64_t rows;
  const Real *first;
  int64_t ld; // unless woven
} Columns;

SPECIALISED Doubles load_stored(const Real *from) {
#ifdef WIDEN
  if (sizeof(Real) < sizeof(double)) return WIDEN((const float *)from);
#endif
  return __builtin_convertvector(*(const Stored *)from, Doubles);
}

// The CPU's own prefetching loses its lead at each short leaf.
SPECIALISED void fetch_ahead(FetchKind kind, const void *from, int vectors) {
  int64_t lead = 0;
  UNROLLED for (size_t byte = 0; byte < (size_t)vectors * sizeof(Stored); byte += 64) {
    const char *line = (const char *)from + byte;
    if (byte % FETCH_RUN_BYTES == 0)
      lead = fetch_leads[kind][(uintptr_t)line / FETCH_RUN_BYTES % FETCH_RUNS];
    __builtin_prefetch(line + lead);
  }
}

// A vector of each column, of which `height` lanes are its own.
SPECIALISED void load_columns(Columns columns, int64_t row, int64_t height, Doubles *loaded) {
  const Real *from = columns.first + (columns.woven ? row * columns.count : row);
  if (columns.woven) fetch_ahead(FETCH_REALS, from, columns.count);
  UNROLLED for (int j = 0; j < columns.count; j++) {
    loaded[j] = load_stored(from + j * (columns.woven ? height : columns.ld));
  }
}

SPECIALISED void dot_few(Columns columns, const double *x, double *dots) {
  Doubles sums[FEW] = {0}, loaded[FEW];
  int64_t row = 0;
  for (; row + DOUBLE_LANES < columns.rows; row += DOUBLE_LANES) {
    load_columns(columns, row, DOUBLE_LANES, loaded);
    UNROLLED for (int j = 0; j < columns.count; j++) {
      sums[j] += loaded[j] * load_doubles(x + row);
    }
  }
  load_columns(columns, row, columns.rows - row, loaded);
  Mask last = first_lanes(columns.rows - row);
  UNROLLED for (int j = 0; j < columns.count; j++) {
    dots[j] = sum_of_lanes(sums[j] + only(last, loaded[j] * load_doubles(x + row)));
  }
}

SPECIALISED Doubles weighted_sum(Columns columns, const Doubles *weights, int64_t row,
                                 int64_t height) {
  Doubles loaded[FEW];
  load_columns(columns, row, height, loaded);
  Doubles sum = loaded[0] * weights[0];
  UNROLLED for (int j = 1; j < columns.count; j++) { sum += loaded[j] * weights[j]; }
  return sum;
}

SPECIALISED void add_to(double *y, Doubles sum) { store_doubles(y, load_doubles(y) + sum); }

SPECIALISED void add_few(Columns columns, const double *x, double *y) {
  Doubles weights[FEW];
  UNROLLED for (int j = 0; j < columns.count; j++) { weights[j] = in_every_lane(x[j]); }
  int64_t row = 0;
  for (; row + DOUBLE_LANES < columns.rows; row += DOUBLE_LANES)
    add_to(y + row, weighted_sum(columns, weights, row, DOUBLE_LANES));
  int64_t rest = columns.rows - row;
  add_to(y + row, only(first_lanes(rest), weighted_sum(columns, weights, row, rest)));
}

// Runs a statement for each group of columns, with its `first` one and a `count` that is constant.
#define IN_GROUPS(columns, ...)                                                                    \
  do {                                                                                             \
    int64_t first = 0;                                                                             \
    for (const int count = FEW; first + FEW <= (columns); first += FEW) __VA_ARGS__;               \
    UNROLLED for (int count = 1; count < FEW; count++) {                                           \
      if (first + count == (columns)) __VA_ARGS__;                                                 \
    }                                                                                              \
  } while (0)
