// Mistakes that the emulation must not let pass. The argument names one; without any it succeeds.
#include "tests/emulation/cuda_runtime.h"

#include <string>

namespace {

constexpr unsigned THREADS = 32, BLOCKS = 2;

void add_atomically(double *at) { atomicAdd(at + threadIdx.x, 1.0); }
void add_plainly(double *at) { at[threadIdx.x] += 1; }

void add_both_ways(double *at) {
  if (blockIdx.x) return add_atomically(at);
  add_plainly(at);
}

// Right only if the blocks run in turn, in either order.
void read_other_block(double *at) {
  at[THREADS * (1 + blockIdx.x) + threadIdx.x] = 1;
  atomicAdd(at + threadIdx.x, BLOCKS * at[THREADS * (2 - blockIdx.x) + threadIdx.x]);
}

void leave_early(double *at) {
  if (threadIdx.x) __shfl_down_sync(~0U, 1, 1);
  add_atomically(at);
}

auto kernel_for(const std::string &mistake) {
  if (mistake == "missing-lane") return leave_early;
  if (mistake == "lost-update") return add_plainly;
  if (mistake == "half-atomic") return add_both_ways;
  if (mistake == "reads-other-block") return read_other_block;
  return add_atomically;
}

} // namespace

int main(int argc, char **argv) {
  const std::string mistake = argc > 1 ? argv[1] : "";
  static double host[3 * THREADS];
  void *memory;
  cudaEvent_t event;
  cudaLaunchConfig_t config = {dim3(BLOCKS), dim3(THREADS)};
  cudaSetDevice(0);
  cudaStreamCreateWithFlags(&config.stream, 0);
  cudaEventCreateWithFlags(&event, 0);
  cudaMalloc(&memory, sizeof host);
  cudaMemsetAsync(memory, 0, sizeof host, config.stream);
  cudaHostRegister(host, sizeof host - (mistake == "half-pinned"), 0);
  if (mistake == "pinned-twice") cudaHostRegister(host + 1, 1, 0);

  auto *target = static_cast<double *>(memory);
  if (mistake == "host-writes-device") *static_cast<volatile double *>(target) = 1;
  if (mistake == "overrun") target += 2 * THREADS + 1;
  if (mistake == "device-writes-host") target = host;
  if (mistake == "destroyed-stream") cudaStreamDestroy(config.stream);
  if (mistake == "destroyed-event") cudaEventDestroy(event);
  cudaLaunchKernelEx(&config, kernel_for(mistake), target);
  cudaEventRecord(event, config.stream);
  cudaMemcpyAsync(host, memory, sizeof host, cudaMemcpyDeviceToHost, config.stream);
  if (mistake == "early-event")
    cudaEventQuery(event);
  else if (mistake != "no-wait")
    cudaStreamSynchronize(config.stream);
  cudaDeviceReset();
  return host[THREADS - 1] != BLOCKS;
}
