// 32 registers of 64 bytes: 24 for the tile, 3 for A and 1 for B.
#pragma once

enum { VECTOR_BYTES = 64, TILE_VECTORS = 3, TILE_COLUMNS = 8 };

// A tile's panels are larger than L1, and the cores fetch them from L2 too late by themselves.
#define FETCH_STEPS 3

// The tests also compile these kernels without AVX-512, to check their shapes on any CPU.
#ifdef __AVX512F__
#include <immintrin.h>
#define STREAM(to, vector) _mm512_stream_pd((double *)(to), (__m512d)(vector))
#define STREAM_FENCE() _mm_sfence()
#define FIRST_BYTES(bytes) (__mmask16)((1U << (bytes) / 4) - 1)
#define LOAD_PART(from, bytes) _mm512_maskz_loadu_ps(FIRST_BYTES(bytes), from)
#define STORE_PART(to, bytes, vector)                                                              \
  _mm512_mask_storeu_ps(to, FIRST_BYTES(bytes), (__m512)(vector))
#define WITH_TOP_OF_ONE(words)                                                                     \
  (Doubles) _mm512_ternarylogic_epi64((__m512i)(words), _mm512_set1_epi64(INT64_MAX >> 15),        \
                                      (__m512i)_mm512_set1_pd(1), 0xEA)
#define WIDEN(floats) _mm512_cvtps_pd(_mm256_loadu_ps(floats))
#endif
