// gemm's two inner loops, JR and IR, around the register tile. While the tiles work, they fetch
// what comes next from wherever it lies.
#pragma once

#include "kernels/vector/tile.h"

enum { NEARBY_BYTES = 256 * 1024 }; // so small a C needs no fetching

// Walks down the columns of the next block of A, a few lines for each tile.
typedef struct {
  const Real *column;
  int64_t row, columns_left, lines_each_tile;
} Lookahead;

SPECIALISED void look_ahead(Lookahead *ahead, const Gemm *g) {
  for (int64_t i = 0; i < ahead->lines_each_tile && ahead->columns_left; i++) {
    __builtin_prefetch(ahead->column + ahead->row, 0, INTO_L2);
    ahead->row += LINE_ELEMENTS;
    if (ahead->row < g->m) continue;
    *ahead = (Lookahead){ahead->column + g->next_a.ld, 0, ahead->columns_left - 1,
                         ahead->lines_each_tile};
  }
}

SPECIALISED void fetch_c(const Gemm *g, const Real *c) {
  if (g->ldc * g->n * (int64_t)sizeof(Real) <= NEARBY_BYTES) return;
  UNROLLED for (int j = 0; j < TILE_COLUMNS; j++) {
    UNROLLED for (int64_t i = 0; i < TILE_ROWS; i += LINE_ELEMENTS) {
      __builtin_prefetch(c + j * g->ldc + i, 1);
    }
    __builtin_prefetch(c + j * g->ldc + TILE_ROWS - 1, 1);
  }
}

// The rows of A that will be wanted two panels after those from `row` on.
SPECIALISED const Real *later_rows(const Gemm *g, int64_t row) {
  const int64_t later = row + 2 * TILE_ROWS;
  return later < g->m || !g->next_a.data
             ? (const Real *)g->a.data + later
             : (const Real *)g->next_a.data + (later - g->m) / TILE_ROWS * TILE_ROWS;
}

// For a tall A and few columns, neither of them packed. Each panel of A meets all of B. Of its
// tiles, the first few each fetch a line from every column of a later panel, and the others a
// column of B's continuation. So memory is never left idle.
static void gemm_by_rows(const Gemm *g) {
  enum { LINES = (TILE_ROWS + LINE_ELEMENTS - 1) / LINE_ELEMENTS };
  const Real *b = g->b.data;
  // The tiles are equally wide, since a narrow one has too few sums to keep the multipliers busy.
  int64_t tiles = (g->n + TILE_COLUMNS - 1) / TILE_COLUMNS;
  if (tiles < LINES && g->next_a.data) tiles = smaller(g->n, LINES);
  const int64_t narrow = g->n / tiles, wider_tiles = g->n % tiles;
  Tile tile = {.depth = g->k, .a_step = g->a.ld, .ldb = g->b.ld, .ldc = g->ldc};
  for (int64_t i = 0, fetched = 0; i < g->m; i += tile.rows) {
    const Real *later = later_rows(g, i);
    tile.rows = panel_rows(g->m - i);
    tile.a = (const Real *)g->a.data + i;
    for (int64_t j = 0, nth = 0, width; nth < tiles; j += width, nth++) {
      const bool of_b = nth >= LINES && fetched < g->n;
      width = narrow + (nth < wider_tiles);
      tile.b = b + j * g->b.ld;
      tile.c = (Real *)g->c + j * g->ldc + i;
      tile.ahead =
          of_b ? b + fetched++ * g->b.ld + g->k : later + smaller(nth, LINES) * LINE_ELEMENTS;
      tile.ahead_step = of_b ? 1 : g->a.ld;
      fetch_c(g, tile.c + TILE_ROWS); // a short tile would be done before its own came
      multiply(g, width, &tile);
    }
  }
}

// A panel of B stays in L1 while all panels of A pass by from L2.
static void gemm_by_columns(const Gemm *g) {
  const int64_t b_column = g->b.ld ? g->b.ld : g->k;
  Lookahead ahead = {g->next_a.data, 0, g->next_a.data ? g->k : 0,
                     1 + TILE_ROWS * TILE_COLUMNS * g->k / LINE_ELEMENTS / g->n};
  Tile tile = {.depth = g->k, .ahead_step = 1, .ldb = g->b.ld, .ldc = g->ldc};
  for (int64_t j = 0; j < g->n; j += TILE_COLUMNS) {
    int64_t width = smaller(g->n - j, TILE_COLUMNS);
    tile.b = (const Real *)g->b.data + j * b_column;
    for (int64_t i = 0, nth = 0; i < g->m; i += tile.rows, nth++) {
      tile.rows = panel_rows(g->m - i);
      tile.a = (const Real *)g->a.data + i * (g->a.ld ? 1 : g->k);
      tile.a_step = g->a.ld ? g->a.ld : whole_vectors(tile.rows);
      tile.c = (Real *)g->c + j * g->ldc + i;
      // Each of the first tiles fetches one column's worth of the next panel; after the last panel,
      // that is the top of the first one's continuation.
      int64_t column = smaller(nth, TILE_COLUMNS - 1);
      tile.ahead = j + TILE_COLUMNS < g->n
                       ? tile.b + (TILE_COLUMNS + column) * b_column
                       : (const Real *)g->b.data + column * b_column + (g->b.ld ? g->k : 0);
      fetch_c(g, tile.c);
      look_ahead(&ahead, g);
      multiply(g, width, &tile);
    }
  }
}

// The larger of A and B passes by once.
static void gemm(const Gemm *g) {
  (g->a.ld && g->b.ld && g->m >= g->n && g->n ? gemm_by_rows : gemm_by_columns)(g);
}
