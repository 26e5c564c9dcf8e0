// A device's lifetime, memory, streams and clock.
#include "kernels/cuda/device.cuh"

#include <cctype>
#include <cmath>
#include <cstdio>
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

cudaError_t read_bus_id(int index, BusId id) {
  cudaError_t status = cudaDeviceGetPCIBusId(id, sizeof(BusId), index);
  for (char *letter = id; status == cudaSuccess && *letter; letter++)
    *letter = char(tolower(*letter));
  return status;
}

int list(BusId *ids, int most) {
  int count = 0, listed = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return 0;
  while (listed < count && listed < most && read_bus_id(listed, ids[listed]) == cudaSuccess)
    listed++;
  return listed;
}

void describe(Device *device, DeviceFacts *facts) {
  cudaDeviceProp properties;
  if (!device_check(device, cudaGetDeviceProperties(&properties, device->index)) ||
      !device_check(device, read_bus_id(device->index, facts->bus_id)))
    return;
  snprintf(facts->name, sizeof facts->name, "%.63s", properties.name);
  device->multiprocessors = properties.multiProcessorCount;
  facts->tensor_cores = device->tensor_cores = device_has_tensor_cores(device);
}

Device *open(int index, DeviceFacts *facts) {
  auto *device = static_cast<Device *>(calloc(1, sizeof(Device)));
  if (!device) abort();
  device->index = index;
  if (!start(device)) return device;
  describe(device, facts);
  for (cudaStream_t &stream : device->streams)
    device_check(device, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (cudaEvent_t &mark : device->marks)
    device_check(device, cudaEventCreateWithFlags(&mark, cudaEventDefault));
  device_check(device, cudaEventCreateWithFlags(&device->crossing, cudaEventDisableTiming));
  return device;
}

void close(Device *device) {
  if (device->started && cudaSetDevice(device->index) == cudaSuccess) {
    cublas_close(device);
    cudaDeviceReset(); // of this process's context alone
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

void pin(Device *device, void *host, int64_t bytes) {
  if (!device_ready(device)) return;
  cudaError_t status = cudaHostRegister(host, size_t(bytes), cudaHostRegisterPortable);
  if (status != cudaSuccess)
    device_fail(device, "the host's memory cannot be pinned (%s): try --host-memory pageable",
                cudaGetErrorString(status));
}

void unpin(Device *device, void *host) {
  if (device_ready(device)) device_check(device, cudaHostUnregister(host));
}

void copy(Device *device, void *to, const void *from, int64_t bytes, Direction direction) {
  static const cudaMemcpyKind kinds[] = {cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost,
                                         cudaMemcpyDeviceToDevice};
  if (device_ready(device))
    device_check(device,
                 cudaMemcpyAsync(to, from, size_t(bytes), kinds[direction], *device->streams));
}

void clear(Device *device, void *memory, int64_t bytes) {
  if (device_ready(device))
    device_check(device, cudaMemsetAsync(memory, 0, size_t(bytes), *device->streams));
}

void mark(Device *device, int which) {
  if (device_ready(device))
    device_check(device, cudaEventRecord(device->marks[which], *device->streams));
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

void keep_behind(Device *device, int stream, Device *leader, int leading_stream) {
  if (device_ready(leader) &&
      device_check(leader, cudaEventRecord(leader->crossing, leader->streams[leading_stream])) &&
      device_ready(device))
    device_check(device, cudaStreamWaitEvent(device->streams[stream], leader->crossing, 0));
}

void fork(Device *device, int streams) {
  for (int stream = 1; stream < streams; stream++) keep_behind(device, stream, device, 0);
}

void join(Device *device, int streams) {
  for (int stream = 1; stream < streams; stream++) keep_behind(device, 0, device, stream);
}

void follow(Device *device, Device *other) {
  if (device != other) keep_behind(device, 0, other, 0);
}

bool enable_peer_access(Device *device, Device *other) {
  int possible = 0;
  return !failure(other) && device_ready(device) &&
         cudaDeviceCanAccessPeer(&possible, device->index, other->index) == cudaSuccess &&
         possible && cudaDeviceEnablePeerAccess(other->index, 0) == cudaSuccess;
}

void fetch_from(Device *device, void *to, Device *other, const void *from, int64_t bytes) {
  follow(device, other);
  if (!failure(other) && device_ready(device))
    device_check(device, cudaMemcpyPeerAsync(to, device->index, from, other->index, size_t(bytes),
                                             *device->streams));
}

Cuda table() noexcept {
  Cuda calls = {CUDA_BUILD};
  calls.list = list;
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
  calls.fetch_from = fetch_from;
  calls.mark = mark;
  calls.seconds_between = seconds_between;
  calls.wait = wait;
  calls.fork = fork;
  calls.join = join;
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
