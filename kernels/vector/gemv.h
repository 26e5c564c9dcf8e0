// Matrices times vectors, for the small, odd-sized leaves of an H-matrix. The leaves lie end to
// end, and each is read in the order in which it lies, so that memory sees one stream.
#pragma once

#include "kernels/vector/columns.h"

enum { STRIP_VECTORS = 8 };

// Rows few enough for their sums to stay in registers.
SPECIALISED void add_strip(int vectors, int64_t rows, int columns, const Real *a, int64_t ld,
                           const double *x, double *y) {
  Doubles sums[STRIP_VECTORS] = {0};
  for (int j = 0; j < columns; j++, a += ld) {
    fetch_ahead(FETCH_REALS, a, vectors);
    UNROLLED for (int v = 0; v < vectors; v++) {
      sums[v] += load_stored(a + v * DOUBLE_LANES) * x[j];
    }
  }
  sums[vectors - 1] = only(first_lanes(rows - (vectors - 1) * DOUBLE_LANES), sums[vectors - 1]);
  UNROLLED for (int v = 0; v < vectors; v++) { add_to(y + v * DOUBLE_LANES, sums[v]); }
}

static void dense(int rows, int columns, const void *matrix, const double *x, double *y) {
  for (int64_t row = 0; row < rows; row += STRIP_VECTORS * DOUBLE_LANES) {
    int64_t height = smaller(rows - row, STRIP_VECTORS * DOUBLE_LANES);
    UNROLLED for (int vectors = 1; vectors <= STRIP_VECTORS; vectors++) {
      if (vectors == (height + DOUBLE_LANES - 1) / DOUBLE_LANES)
        add_strip(vectors, height, columns, (const Real *)matrix + row, rows, x, y + row);
    }
  }
}

SPECIALISED Real *weave(int count, int64_t rows, const double *from, int64_t ld, Real *to) {
  int64_t row = 0;
  for (; row + DOUBLE_LANES < rows; row += DOUBLE_LANES)
    for (int j = 0; j < count; j++, to += DOUBLE_LANES)
      *(Stored *)to = __builtin_convertvector(load_doubles(from + j * ld + row), Stored);
  for (int j = 0; j < count; j++)
    for (int64_t i = row; i < rows; i++) *to++ = (Real)from[j * ld + i];
  return to;
}

// For each few crosses: their v woven, then their u.
static void pack_crosses(int rows, int columns, int rank, const double *crosses, void *packed) {
  const int64_t ld = columns + rows;
  for (int64_t first = 0; first < rank; first += FEW) {
    int count = (int)smaller(FEW, rank - first);
    packed = weave(count, columns, crosses + first * ld, ld, packed);
    packed = weave(count, rows, crosses + first * ld + columns, ld, packed);
  }
}

SPECIALISED void add_few_crosses(int count, int64_t rows, int64_t columns, const Real *packed,
                                 const double *x, double *y) {
  double dots[FEW];
  dot_few((Columns){count, true, columns, packed}, x, dots);
  add_few((Columns){count, true, rows, packed + count * columns}, dots, y);
}

static void low_rank(int rows, int columns, int rank, const void *packed, const double *x,
                     double *y) {
  IN_GROUPS(rank, add_few_crosses(count, rows, columns,
                                  (const Real *)packed + first * (columns + rows), x, y));
}
