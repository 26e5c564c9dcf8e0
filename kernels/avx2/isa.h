// 16 registers of 32 bytes: 12 for the tile, 3 for A and 1 for B.
#pragma once

#include <immintrin.h>

enum { VECTOR_BYTES = 32, TILE_VECTORS = 3, TILE_COLUMNS = 4 };

#define STREAM(to, vector) _mm256_stream_pd((double *)(to), (__m256d)(vector))
#define STREAM_FENCE() _mm_sfence()
#define WITH_TOP_OF_ONE(words)                                                                     \
  (Doubles) _mm256_blend_epi16((__m256i)(words), (__m256i)_mm256_set1_pd(1), 0x88)
#define WIDEN(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))
