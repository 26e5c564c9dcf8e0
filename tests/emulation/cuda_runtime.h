// Takes the place of the toolkit's header: as much of CUDA as kernels/cuda uses, on the CPU.
//
// It is stricter than a GPU. Work is done as late as the streams allow, fresh memory is NaN, and
// whatever would be undefined ends the process. Its clock is virtual: see emulation.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are CUDA's
#define __global__
#define __device__
#define __host__
#define __launch_bounds__(...)
#define UNROLLED
#define CUDART_VERSION 99000 // so that no real cuBLAS is loaded

struct dim3 {
  unsigned x;
  constexpr dim3(unsigned count = 1) noexcept : x(count) {}
};
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();
double __shfl_down_sync(unsigned mask, double value, unsigned distance);
double __shfl_xor_sync(unsigned mask, double value, int bits);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace emulation {
// Where the blocks that have yet to run will read this address, or NULL if there is no such copy.
void *in_other_view(void *address);
} // namespace emulation

template <typename Real> void atomicAdd(Real *total, Real part) {
  *total += part;
  if (void *other = emulation::in_other_view(total)) *static_cast<Real *>(other) += part;
}

// See kernels/cuda/instructions.cuh.
void *block_memory();
void copy_bytes_ahead(void *to, const void *global, size_t bytes, bool present);
template <typename Real> void copy_ahead(Real *shared, const Real *global, bool present) {
  copy_bytes_ahead(shared, global, sizeof(Real), present);
}
void await_copies();
void multiply_16x8x4(double (&c)[4], const double (&a)[2], double b);

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorStubLibrary = 34,
  cudaErrorInsufficientDriver = 35,
  cudaErrorDevicesUnavailable = 46,
  cudaErrorNoDevice = 100,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorUnsupportedPtxVersion = 222,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorPeerAccessAlreadyEnabled = 704,
  cudaErrorSystemNotReady = 802,
  cudaErrorSystemDriverMismatch = 803,
  cudaErrorCompatNotSupportedOnDevice = 804
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum {
  cudaDeviceScheduleBlockingSync = 4,
  cudaStreamNonBlocking = 1,
  cudaEventDefault = 0,
  cudaEventDisableTiming = 2,
  cudaHostRegisterPortable = 1,
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8
};
enum cudaDeviceAttr {
  cudaDevAttrClockRate,
  cudaDevAttrMemoryClockRate,
  cudaDevAttrGlobalMemoryBusWidth,
  cudaDevAttrL2CacheSize,
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrSingleToDoublePrecisionPerfRatio,
  cudaDevAttrPageableMemoryAccessUsesHostPageTables
};

using cudaStream_t = struct Stream *;
using cudaEvent_t = struct Event *;

struct cudaDeviceProp {
  char name[256];
  int major, multiProcessorCount;
  size_t totalGlobalMem;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char *cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceGetPCIBusId(char *bus_id, int size, int device);
cudaError_t cudaDeviceReset();
cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int other);
cudaError_t cudaDeviceEnablePeerAccess(int other, unsigned flags);

cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostRegister(void *host, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void *host);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t first, cudaEvent_t second);

namespace emulation {

using Addresses = std::vector<const void *>;

void allow_shared_bytes(const void *kernel, int bytes);
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, Addresses writable,
                   std::function<void()> thread);
// Ends the process if the word is the address of any memory but the present device's.
void reject_host_address(const void *word);

// Checks a kernel's argument, and notes what the kernel may write through it.
template <typename Parameter> void inspect(const Parameter &argument, Addresses &writable) {
  if constexpr (!std::is_arithmetic_v<Parameter> && !std::is_enum_v<Parameter>) {
    const void *words[sizeof(Parameter) / sizeof(uintptr_t)]; // NOLINT(bugprone-sizeof-expression)
    memcpy(words, &argument, sizeof words);
    for (const void *word : words) {
      reject_host_address(word);
      if (!std::is_const_v<std::remove_pointer_t<Parameter>>) writable.push_back(word);
    }
  }
}

} // namespace emulation

struct cudaFuncAttributes {
  int ptxVersion;
};

template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *code, Kernel * /*kernel*/) {
  cudaDeviceProp properties{};
  cudaError_t status = cudaGetDeviceProperties(&properties, 0);
  code->ptxVersion = 10 * properties.major;
  return status;
}

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, int /*attribute*/, int bytes) {
  emulation::allow_shared_bytes(reinterpret_cast<const void *>(kernel), bytes);
  return cudaSuccess;
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  emulation::Addresses writable;
  (emulation::inspect<Parameters>(arguments, writable), ...);
  return emulation::launch(*config, reinterpret_cast<const void *>(kernel), std::move(writable),
                           [=] { kernel(arguments...); });
}
