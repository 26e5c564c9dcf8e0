// Products with the packed leaves of kernels/hmatrix/packed.h. Only for Real = double.
//
// A field is not 0 where its number is. What that adds to a sum is taken off once, at its end.
#pragma once

#include "kernels/hmatrix/packed.h"
#include "kernels/vector/columns.h"

enum { PACKED_STRIP_VECTORS = 4 };

// Volatile, or else GCC loads them again for each field.
SPECIALISED Bits load_words(const uint64_t *from) {
  fetch_ahead(FETCH_NARROW, from, 1);
  return (Bits) * (const volatile LooseMask *)from;
}

// Never NaN, whatever the words hold.
SPECIALISED Doubles in_mantissa(Bits shifted) {
#ifdef WITH_TOP_OF_ONE
  return WITH_TOP_OF_ONE(shifted);
#else
  return (Doubles)((shifted & (~0ULL >> FIELD_OFFSET)) | (Bits)in_every_lane(1));
#endif
}

SPECIALISED Doubles field_of(Bits words, bool first, uint64_t shift) {
  return in_mantissa(first ? words >> FIELD_OFFSET : words << shift);
}

SPECIALISED void add_dots(int fields, const uint64_t *shifts, Bits words, Doubles x,
                          Doubles *sums) {
  UNROLLED for (int f = 0; f < fields; f++) { sums[f] += field_of(words, !f, shifts[f]) * x; }
  sums[fields] += x;
}

SPECIALISED Doubles weigh_fields(int fields, const uint64_t *shifts, Bits words,
                                 const Doubles *weights) {
  Doubles sum = weights[fields];
  UNROLLED for (int f = 0; f < fields; f++) { sum += field_of(words, !f, shifts[f]) * weights[f]; }
  return sum;
}

SPECIALISED void add_bundle(int fields, int64_t rows, int64_t columns, const Bundle *bundle,
                            const double *x, double *y) {
  const uint64_t *v = (const uint64_t *)(bundle->scales + fields), *u = v + columns;
  uint64_t shifts[MOST_FIELDS] = {0};
  UNROLLED for (int f = 1; f < fields; f++) { shifts[f] = bundle->shifts[f - 1]; }

  Doubles sums[MOST_FIELDS + 1] = {0}; // and that of x
  int64_t at = 0;
  for (; at + DOUBLE_LANES < columns; at += DOUBLE_LANES)
    add_dots(fields, shifts, load_words(v + at), load_doubles(x + at), sums);
  add_dots(fields, shifts, load_words(v + at),
           only(first_lanes(columns - at), load_doubles(x + at)), sums);

  Doubles weights[MOST_FIELDS + 1]; // and the correction
  weights[fields] = in_every_lane(0);
  UNROLLED for (int f = 0; f < fields; f++) {
    weights[f] =
        in_every_lane(bundle->scales[f] * sum_of_lanes(sums[f] - FIELD_MIDDLE * sums[fields]));
    weights[fields] -= FIELD_MIDDLE * weights[f];
  }

  for (at = 0; at + DOUBLE_LANES < rows; at += DOUBLE_LANES)
    add_to(y + at, weigh_fields(fields, shifts, load_words(u + at), weights));
  add_to(y + at,
         only(first_lanes(rows - at), weigh_fields(fields, shifts, load_words(u + at), weights)));
}

static void packed_low_rank(int rows, int columns, int rank, const void *leaf, const double *x,
                            double *y) {
  while (rank > 0) {
    const Bundle *bundle = leaf;
    UNROLLED for (int fields = 1; fields <= MOST_FIELDS; fields++) {
      if (fields == bundle->fields) add_bundle(fields, rows, columns, bundle, x, y);
    }
    rank -= bundle->fields;
    leaf = (const char *)leaf + bundle_bytes(bundle->fields, rows, columns);
  }
}

// Rows few enough for their sums to stay in registers.
SPECIALISED void add_packed_strip(int vectors, int64_t rows, int columns, const PackedDense *leaf,
                                  const uint64_t *from, int64_t ld, const double *x, double *y) {
  Doubles sums[PACKED_STRIP_VECTORS] = {0}, all_x = {0};
  for (int j = 0; j < columns; from += ld) {
    Bits words[PACKED_STRIP_VECTORS];
    Doubles weight = in_every_lane(x[j++]);
    all_x += weight;
    UNROLLED for (int v = 0; v < vectors; v++) {
      words[v] = load_words(from + v * DOUBLE_LANES);
      sums[v] += field_of(words[v], true, 0) * weight;
    }
    UNROLLED for (int f = 1; f < MOST_DENSE_FIELDS; f++) {
      if (f == leaf->fields || j == columns) break;
      weight = in_every_lane(x[j++]);
      all_x += weight;
      UNROLLED for (int v = 0; v < vectors; v++) {
        sums[v] += field_of(words[v], false, (uint64_t)(f * leaf->width - FIELD_OFFSET)) * weight;
      }
    }
  }
  UNROLLED for (int v = 0; v < vectors; v++) {
    Doubles sum = leaf->scale * (sums[v] - (double)leaf->zero * all_x);
    add_to(y + v * DOUBLE_LANES,
           v + 1 < vectors ? sum : only(first_lanes(rows - v * DOUBLE_LANES), sum));
  }
}

static void packed_dense(int rows, int columns, const void *packed, const double *x, double *y) {
  const PackedDense *leaf = packed;
  for (int64_t row = 0; row < rows; row += PACKED_STRIP_VECTORS * DOUBLE_LANES) {
    int64_t height = smaller(rows - row, PACKED_STRIP_VECTORS * DOUBLE_LANES);
    UNROLLED for (int vectors = 1; vectors <= PACKED_STRIP_VECTORS; vectors++) {
      if (vectors == (height + DOUBLE_LANES - 1) / DOUBLE_LANES)
        add_packed_strip(vectors, height, columns, leaf, leaf->words + row, rows, x, y + row);
    }
  }
}
