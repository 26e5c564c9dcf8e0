// A coarse picture of a matrix, row by row.
#pragma once

#include <stdint.h>

enum { GRID_SIDE = 32, GRID_CELLS = GRID_SIDE * GRID_SIDE };

// The row, or column, of a matrix that one of its picture stands for.
static inline int64_t grid_centre(int cell, int64_t count) {
  return (2 * cell + 1) * count / (2 * (int64_t)GRID_SIDE);
}
