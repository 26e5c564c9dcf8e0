// What CUDA tells of a device without a context on it.
#include "kernels/cuda/device.cuh"

#include <cctype>
#include <cmath>
#include <cstdio>

namespace {

// NaN if the device does not tell it.
double attribute(int index, cudaDeviceAttr which) {
  int value = 0;
  return cudaDeviceGetAttribute(&value, which, index) == cudaSuccess && value > 0 ? value
                                                                                  : double(NAN);
}

// CUDA has no attribute for a multiprocessor's units. These are from NVIDIA's programming guide.
GpuLimits limits_of(int index, const cudaDeviceProp &properties) {
  constexpr double L2_BYTES_A_CYCLE = 64; // the most that a multiprocessor takes
  const double capability = 10 * attribute(index, cudaDevAttrComputeCapabilityMajor) +
                            std::fmax(attribute(index, cudaDevAttrComputeCapabilityMinor), 0);
  const double f32_lanes = capability <= 80 ? 64 : 128,
               tensor_gain = capability == 80 || capability == 90 ? 2 : 1,
               gigacycles =
                   attribute(index, cudaDevAttrClockRate) / 1e6 * properties.multiProcessorCount;
  GpuLimits limits = gpu_limits_unknown();
  limits.bytes = double(properties.totalGlobalMem);
  limits.l2_bytes = attribute(index, cudaDevAttrL2CacheSize);
  limits.multiprocessors = properties.multiProcessorCount;
  limits.peak_gbs = 2 * attribute(index, cudaDevAttrMemoryClockRate) /
                    1e6 * // two transfers a cycle
                    attribute(index, cudaDevAttrGlobalMemoryBusWidth) / 8;
  limits.l2_gbs = L2_BYTES_A_CYCLE * gigacycles;
  limits.f32_gflops = 2 * f32_lanes * gigacycles;
  limits.gflops = tensor_gain * limits.f32_gflops /
                  attribute(index, cudaDevAttrSingleToDoublePrecisionPerfRatio);
  limits.reads_pageable = attribute(index, cudaDevAttrPageableMemoryAccessUsesHostPageTables) > 0;
  return limits;
}

} // namespace

cudaError_t device_describe(int index, DeviceFacts *facts) {
  cudaDeviceProp properties;
  cudaError_t status = cudaGetDeviceProperties(&properties, index);
  if (status == cudaSuccess) status = cudaDeviceGetPCIBusId(facts->bus_id, sizeof(BusId), index);
  if (status != cudaSuccess) return status;
  for (char *letter = facts->bus_id; *letter; letter++) *letter = char(tolower(*letter));
  snprintf(facts->name, sizeof facts->name, "%.63s", properties.name);
  facts->limits = limits_of(index, properties);
  return cudaSuccess;
}

int device_list(DeviceFacts *devices, int most) {
  int count = 0, listed = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return 0;
  while (listed < count && listed < most &&
         device_describe(listed, devices + listed) == cudaSuccess)
    listed++;
  return listed;
}
