// One thread's arithmetic: a table of kernels for each instruction set and element type.
//
// Matrices are column-major, and `ld` is the distance between their columns in elements.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { ISA_AVX512, ISA_AVX2, ISA_NEON, ISA_PORTABLE, ISA_COUNT } Isa; // best first
typedef enum { TYPE_F64, TYPE_F32, TYPE_COUNT } Type;

static inline int type_bytes(Type type) { return type == TYPE_F64 ? 8 : 4; }

static inline double element_get(Type type, const void *array, int64_t index) {
  return type == TYPE_F64 ? ((const double *)array)[index] : (double)((const float *)array)[index];
}

static inline void element_set(Type type, void *array, int64_t index, double value) {
  if (type == TYPE_F64)
    ((double *)array)[index] = value;
  else
    ((float *)array)[index] = (float)value;
}

// Kernels load whole vectors, so this many bytes after a matrix must be readable. What they hold
// does not reach the result. For an H-matrix's kernels that goes for the vectors too, and the bytes
// after a result must be the thread's own: they may be written back as they were.
enum { KERNEL_OVERREAD = 64 };

typedef struct {
  const void *data;
  int64_t ld; // 0 if `data` came from pack_a or pack_b
} Operand;

// C += A B, with C m x n and A m x k. k is at least 1.
typedef struct {
  int64_t m, n, k;
  Operand a, b;
  void *c;
  int64_t ldc;
  Operand next_a; // if it has data: a block like A, to be fetched meanwhile. It is never read
} Gemm;

// out = a x + y. `out` may be y.
typedef void AxpyKernel(int64_t n, double a, const void *x, const void *y, void *out);
// The same, and then `more` multiply-adds on each element, which add a to it. `one` is 1, where the
// compiler cannot see it.
typedef void ChainKernel(int64_t n, double a, double one, int64_t more, const void *x,
                         const void *y, void *out);
// Each of n points in a row becomes the mean of its neighbours, which are 1, `row` and `plane`
// away.
typedef void StencilKernel(int64_t n, int64_t row, int64_t plane, const void *in, void *out);

// A sparse matrix: the entries of row i are those from starts[i] up to starts[i + 1].
typedef struct {
  const int64_t *starts;
  const int32_t *columns;
  const void *values;
} Csr;

// y = A x for the rows from `begin` up to `end`.
typedef void SparseKernel(const Csr *a, int64_t begin, int64_t end, const void *x, void *y);
// y += A x for a leaf of an H-matrix. The vectors and the sums are f64, whatever A is stored as.
typedef void DenseKernel(int rows, int columns, const void *a, const double *x, double *y);
// The same for A = U V^T, as pack_crosses has laid it out.
typedef void LowRankKernel(int rows, int columns, int rank, const void *packed, const double *x,
                           double *y);

typedef struct Entries Entries;
// `count` of an H-matrix's entries, from A[row][column] on.
typedef void EntryKernel(const Entries *entries, int row, int column, int count, double *out);
typedef void ColumnsKernel(int rows, int columns, const double *a, int64_t ld, const double *x,
                           double *y);

typedef struct {
  AxpyKernel *axpy;
  AxpyKernel *axpy_streaming; // with stores that bypass the cache; NULL where there are none
  ChainKernel *axpy_chain;
  StencilKernel *stencil;
  SparseKernel *sparse;
  DenseKernel *dense;
  LowRankKernel *low_rank;
  // Takes the columns of V and U as v_0, u_0, v_1, u_1 and so on. The result is no longer.
  void (*pack_crosses)(int rows, int columns, int rank, const double *crosses, void *packed);

  void (*gemm)(const Gemm *gemm);
  int tile_rows, tile_columns; // MR and NR: the part of C that stays in registers
  int lanes;                   // numbers in a vector
  // Does nothing but multiply and add in registers, and returns how many flops that was.
  double (*peak)(int64_t rounds);
  // A block's last rows are packed and multiplied together: a part of it must not end within
  // `lanes` rows of its end.
  // Packing lays a block out in the order that gemm reads it, in panels of MR rows or NR columns.
  void (*pack_a)(int64_t rows, int64_t depth, Operand a, void *packed);
  void (*pack_b)(int64_t depth, int64_t columns, Operand b, void *packed);

  // For assembling an H-matrix. Only the vector kernels for f64 have these.
  EntryKernel *along_row, *along_column;
  ColumnsKernel *add_columns;                      // y += A x
  ColumnsKernel *dot_columns;                      // y = A^T x
  int (*largest)(int count, const double *values); // in magnitude, to 8 digits: its index
  // And these, for the leaves of hmatrix/packed.h.
  DenseKernel *packed_dense;
  LowRankKernel *packed_low_rank;
} Kernels;

// NULL if this build has none for the instruction set.
const Kernels *kernels_for(Isa isa, Type type);
// The loops as a textbook has them, left to the compiler. They take no packed operands.
const Kernels *kernels_plain(Type type);
bool isa_runs_here(Isa isa);

// How many bytes ahead a stream is prefetched, by its numbers and the run of bytes being read.
typedef enum { FETCH_DOUBLES, FETCH_NARROW, FETCH_KINDS } FetchKind;
enum { FETCH_RUN_BYTES = 256, FETCH_RUNS = 64 };
extern int32_t fetch_leads[FETCH_KINDS][FETCH_RUNS];
