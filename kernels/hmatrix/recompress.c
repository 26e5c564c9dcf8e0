// With U = Qu Ru and V = Qv Rv, the block is Qu C Qv^T for the small core C = Ru Rv^T. For any
// orthonormal W it is U (Rv^T W) (V Rv^-1 W)^T, and leaving out a column w costs exactly |C w|.
//
// The best W holds C's singular vectors. Two QR factorisations, the second of the first's R
// transposed (Stewart's QLP), come close for a tenth of an SVD's work, because the crosses mostly
// shrink in order. For the same reason the Gram matrices give Ru and Rv accurately.
#include "kernels/hmatrix/recompress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_ROWS = 96, MOST_PASSES = 3 };

// Cholesky's R, in place. False if the factors are too nearly dependent for it.
static bool factorise(int rank, const Buffer *gram) {
  for (int j = 0; j < rank; j++) {
    double *column = gram_column(gram, j), whole = column[j];
    for (int i = 0; i <= j; i++) {
      const double *earlier = gram_column(gram, i);
      double left = column[i];
      for (int p = 0; p < i; p++) left -= earlier[p] * column[p];
      if (i == j && !(left > 1e-11 * whole)) return false;
      column[i] = i < j ? left / earlier[i] : sqrt(left);
    }
  }
  return true;
}

static void unpack(int64_t rank, const Buffer *gram, double *square) {
  for (int64_t j = 0; j < rank; j++)
    memcpy(square + j * rank, gram_column(gram, j), (size_t)(j + 1) * sizeof(double));
}

// Takes from column j its parts along the earlier ones, and adds those to R. Returns the squares
// that it took.
static double project_out(const Kernels *kernels, int rank, int j, double *a, double *r_transposed,
                          double *dots) {
  const int64_t ld = rank;
  double taken = 0;
  kernels->dot_columns(rank, j, a, ld, a + j * ld, dots);
  for (int i = 0; i < j; i++) {
    r_transposed[i * ld + j] += dots[i];
    taken += dots[i] * dots[i];
    dots[i] = -dots[i];
  }
  kernels->add_columns(rank, j, a, ld, dots, a + j * ld);
  return taken;
}

// By Gram and Schmidt, `a` becomes the Q of its QR factorisation. Where most of a column cancels,
// as it does if slivers have upset the crosses' order, what is left is not orthogonal until that
// has been done again. False if even that is not enough.
static bool orthonormalise(const Kernels *kernels, int rank, double *a, double *r_transposed,
                           double *dots) {
  const int64_t ld = rank;
  memset(r_transposed, 0, (size_t)(ld * ld) * sizeof(double));
  for (int j = 0; j < rank; j++) {
    double *column = a + j * ld, taken = INFINITY, left = 0;
    for (int pass = 0; !(left > taken); pass++) {
      if (pass == MOST_PASSES) return false;
      taken = project_out(kernels, rank, j, a, r_transposed, dots);
      kernels->dot_columns(rank, 1, column, ld, column, &left);
    }
    double scale = 1 / (r_transposed[j * ld + j] = sqrt(left));
    for (int i = 0; i < rank; i++) column[i] *= scale;
  }
  return true;
}

// The first `kept` factors become `first` times a rank x kept matrix.
static void mix(const Factors *factors, double *first, int length, const double *by, int kept,
                double *band) {
  int64_t ld = factors_ld(factors);
  for (int row = 0; row < length; row += BAND_ROWS) {
    int64_t rows = length - row < BAND_ROWS ? length - row : BAND_ROWS;
    memset(band, 0, (size_t)(rows * kept) * sizeof(double));
    factors->kernels->gemm(
        &(Gemm){rows, kept, factors->rank, {first + row, ld}, {by, factors->rank}, band, rows});
    for (int64_t l = 0; l < kept; l++)
      memcpy(first + l * ld + row, band + l * rows, (size_t)rows * sizeof(double));
  }
}

// How many of W's columns must stay. Those of `costs` are as long as C w.
static int rank_within(const Kernels *kernels, int rank, const double *costs, double allowed) {
  for (int64_t kept = rank; kept; kept--) {
    const double *last = costs + (kept - 1) * rank;
    double cost;
    kernels->dot_columns(rank, 1, last, rank, last, &cost);
    if (!((allowed -= cost) >= 0)) return (int)kept;
  }
  return 0;
}

// w becomes Rv^-1 w.
static void solve(int rank, const Buffer *r, double *w) {
  for (int j = rank - 1; j >= 0; j--) {
    const double *column = gram_column(r, j);
    double known = w[j] /= column[j];
    for (int i = 0; i < j; i++) w[i] -= known * column[i];
  }
}

void recompress(Factors *factors, double allowed) {
  const Kernels *kernels = factors->kernels;
  const int rank = factors->rank;
  const int64_t size = (int64_t)rank * rank;
  if (!rank || !buffer_reserve(&factors->scratch, 3 * size + (int64_t)BAND_ROWS * rank) ||
      !factorise(rank, &factors->gram_u) || !factorise(rank, &factors->gram_v))
    return;
  double *rv_transposed = factors->scratch.at, *w = rv_transposed + size, *core = w + size,
         *band = core + size;
  memset(rv_transposed, 0, 3 * (size_t)size * sizeof(double));
  unpack(rank, &factors->gram_u, w);
  for (int64_t j = 0; j < rank; j++)
    for (int64_t i = 0; i <= j; i++)
      rv_transposed[i * rank + j] = gram_column(&factors->gram_v, j)[i];
  kernels->gemm(&(Gemm){rank, rank, rank, {w, rank}, {rv_transposed, rank}, core, rank});
  if (!orthonormalise(kernels, rank, core, w, band) ||
      !orthonormalise(kernels, rank, w, core, band))
    return;

  int kept = rank_within(kernels, rank, core, allowed);
  if (kept && kept < rank) {
    memset(core, 0, (size_t)size * sizeof(double));
    kernels->gemm(&(Gemm){rank, kept, rank, {rv_transposed, rank}, {w, rank}, core, rank});
    for (int64_t l = 0; l < kept; l++) solve(rank, &factors->gram_v, w + l * rank);
    mix(factors, factor_u(factors, 0), factors->rows, core, kept, band);
    mix(factors, factor_v(factors, 0), factors->columns, w, kept, band);
  }
  factors->rank = kept;
}
