// What the .cu files share: the device's state, and launching.
#pragma once

#include "kernels/cuda/cuda.h"

#include <cuda_runtime.h>

struct Device {
  int index;
  bool started; // it has a context
  int multiprocessors;
  bool tensor_cores;
  cudaStream_t streams[DEVICE_STREAMS];
  cudaEvent_t marks[DEVICE_MARKS], crossing;
  void *cublas; // its handle
  char failure[320];
};

// Whether there is no failure yet. It makes the device the calling thread's.
bool device_ready(Device *device);
// These keep the first failure, and return whether there is none.
bool device_check(Device *device, cudaError_t status);
__attribute__((format(printf, 2, 3))) bool device_fail(Device *device, const char *format, ...);

struct Grid {
  int64_t blocks;
  int threads;
  int stream = 0;
  size_t shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
void launch(Device *device, Grid grid, void (*kernel)(Parameters...), Arguments... arguments) {
  if (!grid.blocks || !device_ready(device)) return;
  if (grid.blocks > INT32_MAX) {
    device_fail(device, "a kernel needs %.3g blocks, and CUDA's limit is 2^31",
                double(grid.blocks));
    return;
  }
  if (grid.shared_bytes > 48 << 10) // so much needs asking for
    device_check(device, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              int(grid.shared_bytes)));
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(unsigned(grid.blocks));
  config.blockDim = dim3(unsigned(grid.threads));
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = device->streams[grid.stream];
  device_check(device, cudaLaunchKernelEx(&config, kernel, arguments...));
}

constexpr int WARP = 32;

__host__ __device__ constexpr int64_t parts_of(int64_t count, int64_t each) {
  return (count + each - 1) / each;
}

__device__ inline int64_t thread_in_grid() {
  return int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

// Every lane gets the same bits.
__device__ inline double warp_sum(double value) {
  for (int distance = WARP / 2; distance; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

// The table's entries that other files than runtime.cu define.
cudaError_t device_describe(int index, DeviceFacts *facts);
int device_list(DeviceFacts *devices, int most);
void device_axpy(Device *device, DeviceCode code, Type type, int64_t n, double a, const void *x,
                 const void *y, void *out);
void device_gemm(Device *device, DeviceCode code, Type type, const Gemm *product);
// By the code that this build has for the device, which may be that of an older one.
bool device_has_tensor_cores(Device *device);
void device_gemv_tiles(Device *device, const Gemvs *list);
void device_gemv_batch(Device *device, const Gemvs *list, int rows, int columns);
void device_gemv_plain(Device *device, const Gemvs *list);
void device_pad(Device *device, const Gemvs *list, const Gemv *padded, void *to);
void device_add_up(Device *device, int64_t size, const Segment *segments, int count,
                   const double *parts, double *out);
void device_solver_stage(Device *device, const SolverArrays *arrays, SolverStage stage,
                         int64_t iteration);

const char *cublas_load(Device *device);
void cublas_close(Device *device);
void cublas_axpy(Device *device, Type type, int64_t n, double a, const void *x, void *y);
void cublas_gemm(Device *device, Type type, const Gemm *product);
void cublas_gemv(Device *device, const Gemvs *list, const Gemv *host);
