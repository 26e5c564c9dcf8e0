// As much of cuBLAS as numawhy calls, on the emulated device.
#include "tests/emulation/inside.h"

using namespace emulation;

namespace {

struct Handle {
  cudaStream_t stream;
};

template <typename Real>
void require_matrix(const Real *a, int64_t rows, int64_t columns, int64_t ld) {
  require(ld >= rows, "a leading dimension is too small");
  require_device_memory(a, size_t((columns - 1) * ld + rows) * sizeof(Real));
}

template <typename Real> Cost cost_of(int64_t numbers, int64_t flops) {
  const int gflops = EMULATED_BLAS_GFLOPS * (sizeof(Real) == 4 ? EMULATED_F32_PER_F64 : 1);
  return {COMPUTE, std::max(time_for(size_t(numbers) * sizeof(Real), EMULATED_BLAS_GBS),
                            time_for(size_t(flops), gflops))};
}

template <typename Real> int axpy(Handle *handle, int n, Real a, const Real *x, Real *y) {
  require_matrix(x, n, 1, n);
  require_matrix(y, n, 1, n);
  return enqueue(handle->stream, cost_of<Real>(3L * n, 2L * n), [=] {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
  });
}

template <typename Real>
int gemm(Handle *handle, bool transposed, int64_t m, int64_t n, int64_t k, Real alpha,
         const Real *a, int lda, const Real *b, int ldb, Real beta, Real *c, int ldc) {
  require_matrix(a, transposed ? k : m, transposed ? m : k, lda);
  require_matrix(b, k, n, ldb);
  require_matrix(c, m, n, ldc);
  return enqueue(handle->stream, cost_of<Real>(m * k + k * n + 2 * m * n, 2 * m * n * k), [=] {
    for (int64_t j = 0; j < n; j++) {
      for (int64_t i = 0; i < m; i++) {
        Real sum = 0;
        for (int64_t p = 0; p < k; p++)
          sum += a[transposed ? i * lda + p : p * lda + i] * b[j * ldb + p];
        c[j * ldc + i] = alpha * sum + beta * c[j * ldc + i];
      }
    }
  });
}

} // namespace

extern "C" {

int cublasCreate_v2(Handle **handle) {
  *handle = new Handle{};
  return 0;
}

int cublasDestroy_v2(Handle *handle) {
  delete handle;
  return 0;
}

int cublasSetStream_v2(Handle *handle, cudaStream_t stream) {
  handle->stream = stream;
  return 0;
}

int cublasDaxpy_v2(Handle *handle, int n, const double *a, const double *x, int x_step, double *y,
                   int y_step) {
  return x_step != 1 || y_step != 1 || axpy(handle, n, *a, x, y);
}

int cublasSaxpy_v2(Handle *handle, int n, const float *a, const float *x, int x_step, float *y,
                   int y_step) {
  return x_step != 1 || y_step != 1 || axpy(handle, n, *a, x, y);
}

int cublasDgemm_v2(Handle *handle, int of_a, int of_b, int m, int n, int k, const double *alpha,
                   const double *a, int lda, const double *b, int ldb, const double *beta,
                   double *c, int ldc) {
  return of_b || gemm(handle, of_a, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

int cublasSgemm_v2(Handle *handle, int of_a, int of_b, int m, int n, int k, const float *alpha,
                   const float *a, int lda, const float *b, int ldb, const float *beta, float *c,
                   int ldc) {
  return of_b || gemm(handle, of_a, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

int cublasDgemv_v2(Handle *handle, int transposed, int m, int n, const double *alpha,
                   const double *a, int lda, const double *x, int x_step, const double *beta,
                   double *y, int y_step) {
  int outputs = transposed ? n : m, inputs = transposed ? m : n;
  return x_step != 1 || y_step != 1 ||
         gemm(handle, transposed, outputs, 1, inputs, *alpha, a, lda, x, inputs, *beta, y, outputs);
}
}
