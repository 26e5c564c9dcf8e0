// A device's lifetime, memory, streams and clock.
#include "kernels/cuda/device.cuh"

#include <cmath>
#include <cstdlib>

namespace {

// Choosing a device makes a context on it, so this comes last, and only for the one asked for.
bool start(Device *device) {
  int count = 0;
  if (!device_check(device, cudaGetDeviceCount(&count))) return false;
  if (device->index >= count)
    return device_fail(device, "there is no GPU %d: %d %s visible, counted from 0", device->index,
                       count, count == 1 ? "is" : "are");
  device->started = device_ready(device);
  // Or else a thread that waits for the GPU would keep its CPU busy.
  return device->started &&
         device_check(device, cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
}

Device *open(int index, DeviceFacts *facts) {
  auto *device = static_cast<Device *>(calloc(1, sizeof(Device)));
  if (!device) abort();
  device->index = index;
  if (!start(device) || !device_check(device, device_describe(index, facts))) return device;
  device->multiprocessors = int(facts->limits.multiprocessors);
  facts->tensor_cores = device->tensor_cores = device_has_tensor_cores(device);
  // Streams share 8 queues in the order of their making, so those of the copies come next to 0.
  for (int i = 0; i < DEVICE_STREAMS; i++)
    device_check(device,
                 cudaStreamCreateWithFlags(&device->streams[(STREAM_IN + i) % DEVICE_STREAMS],
                                           cudaStreamNonBlocking));
  for (cudaEvent_t &mark : device->marks)
    device_check(device, cudaEventCreateWithFlags(&mark, cudaEventDefault));
  device_check(device, cudaEventCreateWithFlags(&device->crossing, cudaEventDisableTiming));
  return device;
}

void close(Device *device, bool reset) {
  if (device->started && cudaSetDevice(device->index) == cudaSuccess) {
    cublas_close(device);
    for (cudaStream_t stream : device->streams)
      if (stream) cudaStreamDestroy(stream);
    for (cudaEvent_t mark : device->marks)
      if (mark) cudaEventDestroy(mark);
    if (device->crossing) cudaEventDestroy(device->crossing);
    if (reset) cudaDeviceReset(); // of this process's context alone
  }
  free(device);
}

const char *failure(Device *device) { return *device->failure ? device->failure : nullptr; }

int64_t free_bytes(Device *device) {
  size_t available = 0, total;
  if (device_ready(device)) device_check(device, cudaMemGetInfo(&available, &total));
  return int64_t(available);
}

void *allocate(Device *device, int64_t bytes) {
  void *memory = nullptr;
  if (device_ready(device)) device_check(device, cudaMalloc(&memory, size_t(bytes)));
  return memory;
}

void release(Device *device, void *memory) {
  if (device_ready(device)) device_check(device, cudaFree(memory));
}

bool pin(Device *device, void *host, int64_t bytes) {
  if (!device_ready(device)) return false;
  if (cudaHostRegister(host, size_t(bytes), cudaHostRegisterPortable) == cudaSuccess) return true;
  cudaGetLastError(); // forgets it
  return false;
}

void unpin(Device *device, void *host) {
  if (device_ready(device)) device_check(device, cudaHostUnregister(host));
}

void copy(Device *device, int stream, void *to, const void *from, int64_t bytes,
          Direction direction) {
  static const cudaMemcpyKind kinds[] = {cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost,
                                         cudaMemcpyDeviceToDevice};
  if (bytes && device_ready(device))
    device_check(device, cudaMemcpyAsync(to, from, size_t(bytes), kinds[direction],
                                         device->streams[stream]));
}

void clear(Device *device, void *memory, int64_t bytes) {
  if (device_ready(device))
    device_check(device, cudaMemsetAsync(memory, 0, size_t(bytes), *device->streams));
}

void mark(Device *device, int stream, int which) {
  if (device_ready(device))
    device_check(device, cudaEventRecord(device->marks[which], device->streams[stream]));
}

void follow_mark(Device *device, int stream, int which) {
  if (device_ready(device))
    device_check(device, cudaStreamWaitEvent(device->streams[stream], device->marks[which], 0));
}

void spin_until(Device *device, int which) {
  if (!device_ready(device)) return;
  cudaError_t status;
  do status = cudaEventQuery(device->marks[which]);
  while (status == cudaErrorNotReady);
  device_check(device, status);
}

double seconds_between(Device *device, int first, int second) {
  float milliseconds = NAN;
  if (device_ready(device))
    device_check(device,
                 cudaEventElapsedTime(&milliseconds, device->marks[first], device->marks[second]));
  return double(milliseconds) / 1e3;
}

void wait(Device *device) {
  if (device_ready(device)) device_check(device, cudaStreamSynchronize(*device->streams));
}

void follow(Device *device, int stream, Device *leader, int leading_stream) {
  if (device_ready(leader) &&
      device_check(leader, cudaEventRecord(leader->crossing, leader->streams[leading_stream])) &&
      device_ready(device))
    device_check(device, cudaStreamWaitEvent(device->streams[stream], leader->crossing, 0));
}

bool enable_peer_access(Device *device, Device *other) {
  int possible = 0;
  if (failure(other) || !device_ready(device) ||
      cudaDeviceCanAccessPeer(&possible, device->index, other->index) != cudaSuccess || !possible)
    return false;
  cudaError_t status = cudaDeviceEnablePeerAccess(other->index, 0);
  cudaGetLastError();
  return status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled;
}

void copy_between(Device *device, int stream, void *to, const Device *to_device, const void *from,
                  const Device *from_device, int64_t bytes) {
  if (bytes && !*to_device->failure && !*from_device->failure && device_ready(device))
    device_check(device, cudaMemcpyPeerAsync(to, to_device->index, from, from_device->index,
                                             size_t(bytes), device->streams[stream]));
}

__global__ void nothing() {}

void launch_nothing(Device *device, int64_t blocks) { launch(device, {blocks, WARP}, nothing); }

Cuda table() noexcept {
  Cuda calls = {CUDA_BUILD};
  calls.list = device_list;
  calls.open = open;
  calls.close = close;
  calls.failure = failure;
  calls.load_cublas = cublas_load;
  calls.free_bytes = free_bytes;
  calls.allocate = allocate;
  calls.release = release;
  calls.pin = pin;
  calls.unpin = unpin;
  calls.copy = copy;
  calls.clear = clear;
  calls.enable_peer_access = enable_peer_access;
  calls.follow = follow;
  calls.copy_between = copy_between;
  calls.mark = mark;
  calls.seconds_between = seconds_between;
  calls.wait = wait;
  calls.follow_mark = follow_mark;
  calls.spin_until = spin_until;
  calls.launch_nothing = launch_nothing;
  calls.axpy = device_axpy;
  calls.gemm = device_gemm;
  calls.gemv_tiles = device_gemv_tiles;
  calls.gemv_batch = device_gemv_batch;
  calls.gemv_plain = device_gemv_plain;
  calls.gemv_single = cublas_gemv;
  calls.pad = device_pad;
  calls.add_up = device_add_up;
  calls.solver_stage = device_solver_stage;
  return calls;
}

const Cuda calls = table();

} // namespace

const Cuda *cuda_calls(void) { return &calls; }
