// The vector kernels are written once, in the compilers' vector notation, and compiled for each
// instruction set and element type. Before including them, a file defines
//
//   Real            double or float
//   VECTOR_BYTES    the width of a register
//   TILE_VECTORS    gemm's register tile: so many vectors high,
//   TILE_COLUMNS    and so many columns wide
//   FETCH_STEPS     how far ahead in its panels the tile prefetches, if it should
//   LOAD_PART(from, bytes) and STORE_PART(to, bytes, v), if there are masked ones
//   STREAM(to, v)   a store that bypasses the cache, and STREAM_FENCE(), if there is one
//   WIDEN(floats)   a load of floats as a vector of doubles, where GCC's own takes several steps
//   WITH_TOP_OF_ONE(words)  gives each the top 16 bits of the double 1, if one instruction does
#pragma once

#include "kernels/kernels.h"

#include <stddef.h>
#include <string.h>

// Inlined into callers whose sizes are constants, and unrolled, arrays of vectors become registers.
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 24")

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef Real LooseVector
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Real)), may_alias));

#define LANES ((int64_t)(VECTOR_BYTES / sizeof(Real)))
#define LINE_ELEMENTS ((int64_t)(64 / sizeof(Real)))

SPECIALISED Vector load(const Real *from) { return *(const LooseVector *)from; }
SPECIALISED void store(Real *to, Vector value) { *(LooseVector *)to = value; }
// Touches only the first `count` numbers at `to`.
SPECIALISED void add_part(Real *to, int64_t count, Vector value) {
#ifdef LOAD_PART
  size_t bytes = (size_t)count * sizeof(Real);
  STORE_PART(to, bytes, (Vector)LOAD_PART(to, bytes) + value);
#else
  for (int64_t i = 0; i < count; i++) to[i] += value[i];
#endif
}

SPECIALISED int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
