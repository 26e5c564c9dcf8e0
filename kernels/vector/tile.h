// gemm's register tile.
//
// A tile of C stays in registers while a panel of A and a panel of B pass by: each step loads one
// column of A as vectors, and multiplies it by each number in a row of B.
#pragma once

#include "kernels/vector/pack.h"

#ifndef FETCH_STEPS
#define FETCH_STEPS 0
#endif

enum { INTO_L2 = 2 };
// With more, a short loop of the widest tile spends a tenth of its time on getting started.
enum { UNROLLED_STEPS = VECTOR_BYTES == 64 ? 2 : 4 };

typedef struct {
  int64_t rows, depth;
  const Real *a, *b;
  const Real *ahead; // `depth` numbers, `ahead_step` apart, that will be wanted soon
  Real *c;
  int64_t a_step, ahead_step, ldb, ldc;
} Tile;

SPECIALISED void add_to_c(int vectors, int columns, bool whole, const Tile *tile,
                          Vector sum[][TILE_VECTORS]) {
  const int64_t last_rows = tile->rows - (vectors - 1) * LANES, ldc = tile->ldc;
  Real *c = tile->c;
  UNROLLED for (int j = 0; j < columns; j++, c += ldc) {
    UNROLLED for (int v = 0; v < vectors; v++) {
      if (whole || v + 1 < vectors)
        store(c + v * LANES, load(c + v * LANES) + sum[j][v]);
      else
        add_part(c + v * LANES, last_rows, sum[j][v]);
    }
  }
}

SPECIALISED void multiply_tile(int vectors, int columns, bool whole, bool packed_a, bool packed_b,
                               const Tile *tile) {
  const Real *a = tile->a, *b = tile->b;
  const int64_t a_step = packed_a ? TILE_ROWS : tile->a_step;
  const int64_t b_step = packed_b ? TILE_COLUMNS : 1, b_column = packed_b ? 1 : tile->ldb;
  Vector sum[TILE_COLUMNS][TILE_VECTORS];
  UNROLLED for (int j = 0; j < columns; j++) {
    UNROLLED for (int v = 0; v < vectors; v++) { sum[j][v] = (Vector){0}; }
  }
  const Real *ahead = tile->ahead;
  const int64_t ahead_step = packed_a ? 1 : tile->ahead_step;
  if (tile->depth < 1) __builtin_unreachable(); // knowing that saves a short loop a tenth
    // This unrolling comes late in the compiler. Done by hand, it makes GCC spill the sums.
#pragma GCC unroll UNROLLED_STEPS
  for (int64_t p = 0; p < tile->depth; p++, a += a_step, b += b_step) {
    Vector column[TILE_VECTORS];
    // A packed B is one stream, which the CPU follows unless the tile is large.
    if (!packed_b || FETCH_STEPS > 0) __builtin_prefetch(ahead + p * ahead_step, 0, INTO_L2);
    if (packed_b && FETCH_STEPS > 0) {
      UNROLLED for (int v = 0; v < vectors; v++) {
        __builtin_prefetch(a + FETCH_STEPS * a_step + v * LANES);
      }
      __builtin_prefetch(b + FETCH_STEPS * b_step);
    }
    UNROLLED for (int v = 0; v < vectors; v++) { column[v] = load(a + v * LANES); }
    UNROLLED for (int j = 0; j < columns; j++) {
      UNROLLED for (int v = 0; v < vectors; v++) { sum[j][v] += column[v] * b[j * b_column]; }
    }
  }
  add_to_c(vectors, columns, whole, tile, sum);
}

// An edge has a kernel of its own size, so it does no work that is thrown away.
SPECIALISED void multiply_any_tile(int64_t width, bool packed_b, const Tile *tile) {
  UNROLLED for (int vectors = TILE_VECTORS; vectors >= 1; vectors--) {
    UNROLLED for (int columns = TILE_COLUMNS; columns >= 1; columns--) {
      if (vectors * LANES == whole_vectors(tile->rows) && columns == width)
        multiply_tile(vectors, columns, false, false, packed_b, tile);
    }
  }
}

// Apart from the loops round them, these have all the general registers to themselves.
__attribute__((noinline)) static void multiply_with_packed_b(int64_t width, const Tile *tile) {
  multiply_any_tile(width, true, tile);
}
__attribute__((noinline)) static void multiply_with_plain_b(int64_t width, const Tile *tile) {
  multiply_any_tile(width, false, tile);
}

// Nearly every tile is whole. These are spared the search and the masks.
__attribute__((noinline)) static void multiply_whole_packed(const Tile *tile) {
  multiply_tile(TILE_VECTORS, TILE_COLUMNS, true, true, true, tile);
}
__attribute__((noinline)) static void multiply_whole_with_plain_b(const Tile *tile) {
  multiply_tile(TILE_VECTORS, TILE_COLUMNS, true, true, false, tile);
}
__attribute__((noinline)) static void multiply_whole_in_place(const Tile *tile) {
  multiply_tile(TILE_VECTORS, TILE_COLUMNS, true, false, false, tile);
}

SPECIALISED void multiply(const Gemm *g, int64_t width, const Tile *tile) {
  const bool whole = tile->rows == TILE_ROWS && width == TILE_COLUMNS;
  if (whole && !g->a.ld)
    (g->b.ld ? multiply_whole_with_plain_b : multiply_whole_packed)(tile);
  else if (whole && g->b.ld)
    multiply_whole_in_place(tile);
  else
    (g->b.ld ? multiply_with_plain_b : multiply_with_packed_b)(width, tile);
}
