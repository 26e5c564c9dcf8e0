// cuBLAS, loaded on demand: with its companion it is over 500 MB.
#include "kernels/cuda/device.cuh"
#include "kernels/library.h"

#include <algorithm>
#include <cstdio>
#include <dlfcn.h>

namespace {

using Handle = void *;
enum Operation { AS_IT_IS, TRANSPOSED };

template <typename Real>
using Axpy = int(Handle, int n, const Real *a, const Real *x, int x_step, Real *y, int y_step);
template <typename Real>
using Product = int(Handle, Operation, Operation, int m, int n, int k, const Real *alpha,
                    const Real *a, int lda, const Real *b, int ldb, const Real *beta, Real *c,
                    int ldc);

struct {
  int (*create)(Handle *);
  int (*destroy)(Handle);
  int (*set_stream)(Handle, cudaStream_t);
  Axpy<double> *daxpy;
  Axpy<float> *saxpy;
  Product<double> *dgemm;
  Product<float> *sgemm;
  int (*dgemv)(Handle, Operation, int m, int n, const double *alpha, const double *a, int lda,
               const double *x, int x_step, const double *beta, double *y, int y_step);
} library;

template <typename Routine> bool find(void *file, const char *name, Routine *&routine) {
  routine = reinterpret_cast<Routine *>(dlsym(file, name));
  return routine;
}

bool check(Device *device, int status) {
  // A launch that failed leaves its cause with the runtime.
  return !status || (device_check(device, cudaDeviceSynchronize()) &&
                     device_fail(device, "cuBLAS failed with status %d", status));
}

bool turn_to(Device *device, int stream) {
  return device_ready(device) &&
         check(device, library.set_stream(device->cublas, device->streams[stream]));
}

template <typename Real>
void axpy(Device *device, Axpy<Real> *routine, int64_t n, Real a, const void *x, void *y) {
  constexpr int64_t most = 1 << 30; // its counts have 32 bits
  for (int64_t first = 0; first < n && turn_to(device, 0); first += most)
    check(device,
          routine(device->cublas, int(std::min(most, n - first)), &a,
                  static_cast<const Real *>(x) + first, 1, static_cast<Real *>(y) + first, 1));
}

template <typename Real> void gemm(Device *device, Product<Real> *routine, const Gemm &g) {
  const Real one = 1;
  if (turn_to(device, 0))
    check(device, routine(device->cublas, AS_IT_IS, AS_IT_IS, int(g.m), int(g.n), int(g.k), &one,
                          static_cast<const Real *>(g.a.data), int(g.m),
                          static_cast<const Real *>(g.b.data), int(g.k), &one,
                          static_cast<Real *>(g.c), int(g.m)));
}

} // namespace

// Without _v2, the names are those of an older interface with other arguments.
const char *cublas_load(Device *device) {
  char name[32];
  snprintf(name, sizeof name, "libcublas.so.%d", CUDART_VERSION / 1000);
  void *file = library_open(name);
  Dl_info where = {};
  if (!file || !find(file, "cublasCreate_v2", library.create) ||
      !find(file, "cublasDestroy_v2", library.destroy) ||
      !find(file, "cublasSetStream_v2", library.set_stream) ||
      !find(file, "cublasDaxpy_v2", library.daxpy) ||
      !find(file, "cublasSaxpy_v2", library.saxpy) ||
      !find(file, "cublasDgemm_v2", library.dgemm) ||
      !find(file, "cublasSgemm_v2", library.sgemm) || !find(file, "cublasDgemv_v2", library.dgemv))
    device_fail(device, "cuBLAS cannot be loaded; put its directory in LD_LIBRARY_PATH (%s)",
                dlerror());
  else if (device_ready(device) &&
           (device->cublas || check(device, library.create(&device->cublas))))
    dladdr(reinterpret_cast<void *>(library.create), &where);
  return where.dli_fname;
}

void cublas_close(Device *device) {
  if (device->cublas) library.destroy(device->cublas);
}

void cublas_axpy(Device *device, Type type, int64_t n, double a, const void *x, void *y) {
  if (type == TYPE_F64)
    axpy(device, library.daxpy, n, a, x, y);
  else
    axpy(device, library.saxpy, n, float(a), x, y);
}

void cublas_gemm(Device *device, Type type, const Gemm *product) {
  if (type == TYPE_F64)
    gemm(device, library.dgemm, *product);
  else
    gemm(device, library.sgemm, *product);
}

void cublas_gemv(Device *device, const Gemvs *list, const Gemv *host) {
  const double one = 1;
  if (turn_to(device, list->stream))
    check(device,
          library.dgemv(device->cublas, host->transposed ? TRANSPOSED : AS_IT_IS, host->rows,
                        host->columns, &one, static_cast<const double *>(list->matrices) + host->a,
                        host->ld, list->vectors + host->in, 1, &one, list->vectors + host->out, 1));
}
