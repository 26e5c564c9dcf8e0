// Leaves that keep only the bits that their accuracy needs.
//
// Several numbers of one row share a 64-bit word, each in a field of its own width. To read a
// field, it is shifted into the mantissa of the number 1, which gives a value between 1 and 1 +
// 1/16. So it costs a shift and a mask, and no conversion. The fields below it come along as its
// last digits: they are written first, and it is rounded with them in place.
#pragma once

#include "kernels/hmatrix/factors.h"

// A field is read with its top this far below the word's. The first field is at least as wide, so
// that all the others get there by a shift to the left.
enum { FIELD_OFFSET = 16, MOST_FIELDS = 8, MOST_DENSE_FIELDS = 64 / FIELD_OFFSET };

#define FIELD_SPAN (1.0 / 16)
#define FIELD_MIDDLE (1 + FIELD_SPAN / 2)

// A low-rank leaf is a run of bundles. Each has a few crosses, with a field for each. After the
// scales come the words of their v, one for each column, and then those of their u. A cross is
// scale (u - FIELD_MIDDLE) (v - FIELD_MIDDLE)^T.
typedef struct {
  uint8_t fields;
  uint8_t shifts[MOST_FIELDS - 1]; // to the left, of all fields but the first
  double scales[];
} Bundle;

static inline const uint64_t *bundle_words(const Bundle *bundle) {
  return (const uint64_t *)(bundle->scales + bundle->fields);
}

static inline int64_t bundle_bytes(int fields, int64_t rows, int64_t columns) {
  return (int64_t)sizeof(Bundle) + 8 * (fields + rows + columns);
}

// A dense leaf has a field for each of a few columns, all of one width. An entry is
// scale (field - zero).
typedef struct {
  double scale;
  float zero;
  uint16_t fields, width;
  uint64_t words[]; // all rows of the first few columns, then of the next few
} PackedDense;

// Both write a leaf with its columns divided by `divisors`, and return its bytes, or -1 if there is
// no memory. `accuracy` is relative to the leaf's Frobenius norm before that division, and both
// overwrite the numbers that they are given.
int64_t pack_low_rank(Factors *factors, const double *divisors, double accuracy, Buffer *packed);
int64_t pack_dense(int rows, int columns, double *entries, const double *divisors, double accuracy,
                   Buffer *packed);
