// What the parts of the emulation share. One host thread at a time may call it.
#pragma once

#include "tests/emulation/cuda_runtime.h"
#include "tests/emulation/emulation.h"

namespace emulation {

// runtime.cpp
void require(bool condition, const char *complaint);
bool fails_with(const char *failure);
bool reversed();
bool coherent();
int current_device();
// cudaSuccess, or the sticky error.
cudaError_t status();
// Keeps the error for cudaGetLastError, and returns it.
cudaError_t refuse(cudaError_t error);

// memory.cpp
struct Range {
  char *first;
  size_t bytes;
};
// The allocation that holds the address, on any device, or an empty range.
Range allocation_around(const void *address);
bool on_device(const void *memory, size_t bytes, int device = current_device());
bool is_mapped(const void *address);
void require_device_memory(const void *memory, size_t bytes);
// It can be touched only while a stream works.
void open_device_memory(bool open);
void forget_memory(int device);

// copies.cpp
void forget_pins(int device);

// queues.cpp
using Picoseconds = int64_t;
// Each engine of a device does one thing at a time, in the order of the calls.
enum Engine { COMPUTE, INBOUND, OUTBOUND, ENGINES };
struct Cost {
  Engine engine;
  Picoseconds time;
  int receiver = -1; // of a copy between devices, whose inbound engine it takes as well
  int device = current_device();
};
// For bytes at so many GB/s, or flops at so many GFLOP/s.
constexpr Picoseconds time_for(size_t count, int billions_a_second) {
  return Picoseconds(count) * 1000 / billions_a_second;
}
cudaError_t enqueue(cudaStream_t stream, Cost cost, std::function<void()> work);
// The host's clock goes on to the end of the stream's work, which may remain to be done.
void hold_host(cudaStream_t stream);
// The same, but the work is done. It does not count as a sleeping wait.
cudaError_t finish(cudaStream_t stream);
void forget_streams(int device);

// blocks.cpp
void run_grid(const cudaLaunchConfig_t &config, const Addresses &writable,
              const std::function<void()> &thread);

// threads.cpp
constexpr unsigned WARP = 32;
void run_block(const cudaLaunchConfig_t &config, unsigned block, bool reverse,
               const std::function<void()> &thread);

} // namespace emulation
