// Every kernel against the definition, element by element, at every size round its edges.
//
// It needs only the C library, so that it can be cross-built and run under emulation.
#include "kernels/hmatrix/entries.h"
#include "kernels/hmatrix/packed.h"
#include "kernels/random.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define check(condition, ...) ((condition) ? (void)0 : errx(1, __VA_ARGS__))

#ifdef WIDE_KERNELS
extern const Kernels wide_f64, wide_f32; // AVX-512's shapes, compiled for any CPU
#endif

static void *allocate(int64_t count, size_t size) {
  void *memory = calloc((size_t)count, size);
  check(memory, "no memory");
  return memory;
}

typedef void Check(const Kernels *kernels, Type type);

static void for_each_table(Check *run) {
  for (Type type = 0; type < TYPE_COUNT; type++) {
    run(kernels_plain(type), type);
#ifdef WIDE_KERNELS
    run(type == TYPE_F64 ? &wide_f64 : &wide_f32, type);
#endif
    for (Isa isa = 0; isa < ISA_COUNT; isa++)
      if (isa_runs_here(isa)) run(kernels_for(isa, type), type);
  }
}

static double tolerance(Type type) { return type == TYPE_F64 ? 1e-13 : 1e-4; }

// NaN follows it, where kernels may read but must not look.
static char *random_array(Type type, int64_t count, uint64_t seed) {
  int64_t all = count + KERNEL_OVERREAD / type_bytes(type);
  char *array = allocate(all, (size_t)type_bytes(type));
  for (int64_t i = 0; i < all; i++)
    element_set(type, array, i, i < count ? random_signed(seed, i) : NAN);
  return array;
}

static void check_axpy(const Kernels *kernels, Type type) {
  enum { ALL = 200 };
  char *x = random_array(type, ALL, 1), *y = random_array(type, ALL, 2);
  for (int64_t n = 0; n < 150; n++) {
    for (int streaming = 0; streaming <= (kernels->axpy_streaming != NULL); streaming++) {
      char *out = random_array(type, ALL, 2);
      int64_t first = n % 19, at = first * type_bytes(type);
      (streaming ? kernels->axpy_streaming : kernels->axpy)(n, 0.3, x + at, y + at, out + at);
      for (int64_t i = 0; i < ALL; i++) {
        double expected = element_get(type, y, i) +
                          (i >= first && i < first + n ? 0.3 * element_get(type, x, i) : 0);
        check(fabs(element_get(type, out, i) - expected) < tolerance(type), "element %d of %d",
              (int)i, (int)n);
      }
      free(out);
    }
  }
  free(x);
  free(y);
}

static void check_chain(const Kernels *kernels, Type type) {
  enum { ALL = 420, MORE = 3 };
  char *x = random_array(type, ALL, 1), *y = random_array(type, ALL, 2);
  for (int64_t n = 0; n < ALL; n += 1 + n / 30) {
    char *out = random_array(type, ALL, 2);
    kernels->axpy_chain(n, 0.25, 0.5, MORE, x, out, out);
    for (int64_t i = 0; i < ALL; i++) {
      double expected = element_get(type, y, i) + (i < n ? 0.25 * element_get(type, x, i) : 0);
      for (int k = 0; i < n && k < MORE; k++) expected = 0.5 * expected + 0.25;
      check(fabs(element_get(type, out, i) - expected) < tolerance(type), "chain %d of %d", (int)i,
            (int)n);
    }
    free(out);
  }
  free(x);
  free(y);
}

static void check_stencil(const Kernels *kernels, Type type) {
  enum { ROW = 80, PLANE = 3 * ROW, ALL = 3 * PLANE };
  char *in = random_array(type, ALL, 1), *before = random_array(type, ALL, 2);
  for (int64_t n = 1; n < 60; n++) {
    char *out = random_array(type, ALL, 2);
    int64_t first = PLANE + ROW + 1 + n % 17, at = first * type_bytes(type);
    kernels->stencil(n, ROW, PLANE, in + at, out + at);
    for (int64_t i = 0; i < ALL; i++) {
      static const int steps[] = {-PLANE, -ROW, -1, 1, ROW, PLANE};
      bool inside = i >= first && i < first + n;
      double expected = inside ? 0 : element_get(type, before, i);
      for (int k = 0; inside && k < 6; k++) expected += element_get(type, in, i + steps[k]) / 6;
      check(fabs(element_get(type, out, i) - expected) < tolerance(type), "point %d of %d", (int)i,
            (int)n);
    }
    free(out);
  }
  free(in);
  free(before);
}

// Row i has i entries.
static void check_sparse(const Kernels *kernels, Type type) {
  enum { ROWS = 36, ENTRIES = ROWS * (ROWS - 1) / 2 };
  int64_t starts[ROWS + 1];
  int32_t columns[ENTRIES];
  for (int i = 0; i <= ROWS; i++) starts[i] = i * (i - 1) / 2;
  for (int k = 0; k < ENTRIES; k++) columns[k] = (int32_t)random_below(1, k, ROWS);
  char *values = random_array(type, ENTRIES, 2), *x = random_array(type, ROWS, 3),
       *y = random_array(type, ROWS, 4);
  kernels->sparse(&(Csr){starts, columns, values}, 0, 9, x, y);
  kernels->sparse(&(Csr){starts, columns, values}, 9, ROWS, x, y);
  for (int i = 0; i < ROWS; i++) {
    double expected = 0;
    for (int64_t k = starts[i]; k < starts[i + 1]; k++)
      expected += element_get(type, values, k) * element_get(type, x, columns[k]);
    check(fabs(element_get(type, y, i) - expected) < tolerance(type), "sparse row %d", i);
  }
  free(values);
  free(x);
  free(y);
}

// Rank 0 stands for a dense leaf.
static double leaf_entry(Type type, const char *a, int rows, int columns, int rank, int i, int j) {
  double sum = rank ? 0 : element_get(type, a, j * rows + i);
  for (int l = 0; l < rank; l++)
    sum += element_get(type, a, l * (columns + rows) + j) *
           element_get(type, a, l * (columns + rows) + columns + i);
  return sum;
}

static void check_one_leaf(const Kernels *kernels, Type type, int rows, int columns, int rank) {
  char *a = random_array(type, rank ? rank * (rows + columns) : rows * columns, 2);
  double *x = (double *)random_array(TYPE_F64, columns, 1),
         *y = (double *)random_array(TYPE_F64, rows + 8, 3);
  double *crosses = (double *)random_array(TYPE_F64, (int64_t)rank * (rows + columns), 2);
  char *packed = random_array(type, (int64_t)rank * (rows + columns), 4);
  kernels->pack_crosses(rows, columns, rank, crosses, packed);
  if (rank)
    kernels->low_rank(rows, columns, rank, packed, x, y);
  else
    kernels->dense(rows, columns, a, x, y);
  for (int i = 0; i < rows + 8; i++) {
    double expected = random_signed(3, i);
    for (int j = 0; i < rows && j < columns; j++)
      expected += leaf_entry(type, a, rows, columns, rank, i, j) * x[j];
    check(fabs(y[i] - expected) < tolerance(TYPE_F64), "row %d of %d x %d, rank %d", i, rows,
          columns, rank);
  }
  free(a);
  free(crosses);
  free(packed);
  free(x);
  free(y);
}

static void check_leaves(const Kernels *kernels, Type type) {
  for (int rows = 1; rows < 75; rows++) {
    for (int columns = 1; columns < 20; columns++) {
      check_one_leaf(kernels, type, rows, columns, 0);
      check_one_leaf(kernels, type, rows, columns, 1 + (rows + 3 * columns) % 10);
    }
  }
}

// Crosses that shrink, as real ones do. Returns the leaf's entries.
static double *make_packed_leaf(const Kernels *kernels, int rows, int columns, int rank,
                                const double *divisors, double accuracy, Buffer *packed) {
  const int64_t ld = rows + columns, count = rank ? rank * ld : (int64_t)rows * columns;
  double *numbers = (double *)random_array(TYPE_F64, count, 2),
         *entries = allocate((int64_t)rows * columns, sizeof(double));
  Factors factors = {kernels, rows, columns, rank, .crosses = {numbers}};
  for (int64_t i = 0; rank && i < count; i++) numbers[i] *= ldexp(1, (int)(-i / ld));
  for (int i = 0; i < rows * columns; i++) {
    entries[i] = leaf_entry(TYPE_F64, (char *)numbers, rows, columns, rank, i % rows, i / rows);
    factors.norm_squared += entries[i] * entries[i];
  }
  int64_t bytes = rank ? pack_low_rank(&factors, divisors, accuracy, packed)
                       : pack_dense(rows, columns, numbers, divisors, accuracy, packed);
  check(bytes > 0, "no memory");
  for (int64_t i = 0; i < KERNEL_OVERREAD / 8; i++) packed->at[bytes / 8 + i] = NAN;
  free(numbers);
  return entries;
}

// Reads it back column by column. Returns its relative error.
static double packed_error(const Kernels *kernels, int rows, int columns, int rank,
                           double accuracy) {
  double *divisors = allocate(columns, sizeof(double)),
         *x = (double *)random_array(TYPE_F64, columns, 1), wrong = 0, all = 0;
  for (int j = 0; j < columns; j++) divisors[j] = 1 + j % 3;
  Buffer packed = {0};
  double *entries = make_packed_leaf(kernels, rows, columns, rank, divisors, accuracy, &packed);
  for (int j = 0; j < columns; j++) {
    double *y = allocate(rows + 8, sizeof(double));
    for (int k = 0; k < columns; k++) x[k] = k == j ? divisors[j] : 0;
    if (rank)
      kernels->packed_low_rank(rows, columns, rank, packed.at, x, y);
    else
      kernels->packed_dense(rows, columns, packed.at, x, y);
    for (int i = 0; i < rows; i++) {
      wrong = hypot(wrong, y[i] - entries[j * rows + i]);
      all = hypot(all, entries[j * rows + i]);
    }
    for (int i = rows; i < rows + 8; i++) check(y[i] == 0, "a packed leaf wrote past its rows");
    free(y);
  }
  void *arrays[] = {divisors, x, packed.at, entries};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
  return wrong / all;
}

// The accuracy is of the mean error, which a leaf of a few numbers can miss.
static void check_packed(const Kernels *kernels, Type type) {
  (void)type;
  for (int digits = 1; kernels->packed_dense && digits <= 12; digits++) {
    const double accuracy = pow(10, -digits);
    double mean = 0;
    enum { MOST_ROWS = 70 };
    for (int rows = 1; rows <= MOST_ROWS; rows++) {
      for (int dense = 0; dense < 2; dense++) {
        int columns = 1 + (7 * rows + digits) % 37,
            rank = dense ? 0 : 1 + (5 * rows + digits) % (rows < columns ? rows : columns);
        double error = packed_error(kernels, rows, columns, rank, accuracy);
        check(error < 2 * accuracy, "%d x %d of rank %d, packed to %g: %g", rows, columns, rank,
              accuracy, error);
        mean += error / (2 * MOST_ROWS);
      }
    }
    // No bits are wasted, except that a word's first field has at least 16.
    check(mean < 0.6 * accuracy && mean > fmin(accuracy, 1e-3) / 200, "packed to %g: %g", accuracy,
          mean);
  }
}

static void check_largest(const Kernels *kernels, Type type) {
  for (int count = 1; kernels->largest && count < 40; count++) {
    double *values = (double *)random_array(type, count, (uint64_t)count);
    int index = kernels->largest(count, values);
    for (int i = 0; i < count; i++)
      check(index < count && fabs(values[i]) <= fabs(values[index]), "the largest of %d", count);
    free(values);
  }
}

// Needles and fat triangles of many sizes, in one plane and not, so that both formulas are used.
static void scatter(Triangle *panels, Point *centroids, int count) {
  for (int64_t i = 0; i < count; i++) {
    double size = pow(10, -0.5 * (double)(i / 8 % 6)), at[12];
    for (int k = 0; k < 12; k++) at[k] = k % 3 == 2 && i % 2 ? 0 : random_signed(5, 12 * i + k);
    for (int64_t k = 0; k < 3; k++)
      panels[i].corner[k] = point_add(
          (Point){at[9], at[10], at[11]},
          point_scaled((Point){at[3 * k], at[3 * k + 1] * (i % 3 ? 1 : 0.01), at[3 * k + 2]},
                       size));
    centroids[i] = triangle_centroid(&panels[i]);
  }
}

static void check_entries(const Kernels *kernels, Type type) {
  enum { COUNT = 101 };
  if (!kernels->along_row) return;
  Triangle panels[COUNT];
  Point centroids[COUNT];
  scatter(panels, centroids, COUNT);
  for (int digits = 3; digits <= 7; digits += 2) {
    double accuracy = pow(10, -digits), *row = (double *)random_array(type, COUNT, 1),
           *column = (double *)random_array(type, COUNT, 1);
    Entries entries = entries_vectorised(kernels, panels, COUNT, accuracy);
    for (int i = 0; i < COUNT; i++) {
      entries.along_row(&entries, i, 0, COUNT, row);
      entries.along_column(&entries, 0, i, COUNT, column);
      for (int j = 0; j < COUNT; j++)
        check(fabs(row[j] / triangle_integral(&panels[j], centroids[i]) - 1) < accuracy &&
                  fabs(column[j] / triangle_integral(&panels[i], centroids[j]) - 1) < accuracy,
              "entry (%d, %d) to %g", i, j, accuracy);
      check(isnan(row[COUNT]) && isnan(column[COUNT]), "an entry too many");
    }
    free(entries.traits);
    free(row);
    free(column);
  }
}

static void check_one_gemm(const Kernels *kernels, Type type, int64_t m, int64_t n, int64_t k,
                           int packing) {
  int64_t lda = m + 1, ldb = k + 2, ldc = m + 3;
  char *a = random_array(type, lda * k, 1), *b = random_array(type, ldb * n, 2);
  char *c = random_array(type, ldc * (n + 1), 3), *before = random_array(type, ldc * (n + 1), 3);
  char *packed_a = allocate((m + 64) * k, 8), *packed_b = allocate((n + 64) * k, 8);
  Gemm gemm = {m, n, k, {a, lda}, {b, ldb}, c, ldc, {a, lda}};
  if (packing & 1) kernels->pack_a(m, k, gemm.a, packed_a);
  if (packing & 1) gemm.a = (Operand){packed_a, 0};
  if (packing & 2) kernels->pack_b(k, n, gemm.b, packed_b);
  if (packing & 2) gemm.b = (Operand){packed_b, 0};
  kernels->gemm(&gemm);
  for (int64_t at = 0; at < ldc * (n + 1); at++) {
    int64_t i = at % ldc, j = at / ldc;
    double expected = element_get(type, before, at);
    for (int64_t p = 0; i < m && j < n && p < k; p++)
      expected += element_get(type, a, p * lda + i) * element_get(type, b, j * ldb + p);
    check(fabs(element_get(type, c, at) - expected) < tolerance(type),
          "(%d, %d) of %dx%dx%d, packing %d", (int)i, (int)j, (int)m, (int)n, (int)k, packing);
  }
  void *all[] = {a, b, c, before, packed_a, packed_b};
  for (int i = 0; i < (int)(sizeof all / sizeof *all); i++) free(all[i]);
}

static void check_gemm(const Kernels *kernels, Type type) {
  for (int m = 1; m <= 2 * kernels->tile_rows + 3; m++)
    for (int n = 1; n <= 2 * kernels->tile_columns + 3; n++)
      for (int packing = 0; packing < (kernels->pack_a ? 4 : 1); packing++)
        check_one_gemm(kernels, type, m, n, 1 + (m * 7 + n) % 19, packing);
}

static void check_peak(const Kernels *kernels, Type type) {
  (void)type;
  check(!kernels->peak || kernels->peak(10) >= 2 * 10 * kernels->tile_rows * kernels->tile_columns,
        "the peak has too few chains");
}

int main(void) {
#ifdef __aarch64__
  check(isa_runs_here(ISA_NEON), "there are no NEON kernels");
#endif
  static Check *const checks[] = {check_axpy,   check_chain,   check_stencil, check_sparse,
                                  check_leaves, check_largest, check_entries, check_gemm,
                                  check_peak,   check_packed};
  for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) for_each_table(checks[i]);
  printf("%zu passed, 0 failed\n", sizeof checks / sizeof *checks);
  return 0;
}
