// The devices, and their failures.
#include "tests/emulation/inside.h"

#include <bitset>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

using namespace emulation;

namespace {

thread_local int chosen = -1;
thread_local cudaError_t last_error = cudaSuccess;
std::bitset<EMULATED_DEVICES> contexts, peers[EMULATED_DEVICES];
std::map<const void *, size_t> shared_limits;
cudaError_t sticky = cudaSuccess;
long launches;

long setting(const char *name, long otherwise) {
  const char *value = getenv(name);
  return value ? strtol(value, nullptr, 10) : otherwise;
}

int capability() { return int(setting("EMULATED_MAJOR", 9)); }

void require_device(int device) {
  require(device >= 0 && device < EMULATED_DEVICES, "there is no such device");
}

Picoseconds time_of(const cudaLaunchConfig_t &config) {
  Picoseconds threads = config.blockDim.x > WARP ? config.blockDim.x : 0;
  return config.gridDim.x *
         (EMULATED_BLOCK_PS + threads * setting("EMULATED_THREAD_PS", EMULATED_THREAD_PS));
}

} // namespace

void emulation::require(bool condition, const char *complaint) {
  if (condition) return;
  fprintf(stderr, "emulated GPU: %s\n", complaint);
  abort();
}

bool emulation::fails_with(const char *failure) {
  const char *asked = getenv("EMULATED_FAILURE");
  return asked && !strcmp(asked, failure);
}

bool emulation::reversed() { return getenv("EMULATED_REVERSE"); }
bool emulation::coherent() { return getenv("EMULATED_COHERENT"); }
cudaError_t emulation::status() { return sticky; }
cudaError_t emulation::refuse(cudaError_t error) { return last_error = error; }

int emulation::current_device() {
  require(chosen >= 0 && contexts[size_t(chosen)], "this thread has chosen no device");
  return chosen;
}

void emulation::allow_shared_bytes(const void *kernel, int bytes) {
  require(bytes <= (capability() < 8 ? 64 : 99) << 10, "some cards have less shared memory");
  shared_limits[kernel] = size_t(bytes);
}

cudaError_t emulation::launch(const cudaLaunchConfig_t &config, const void *kernel,
                              Addresses writable, std::function<void()> thread) {
  require(config.gridDim.x && config.gridDim.x <= INT32_MAX, "the grid is out of range");
  require(config.blockDim.x && config.blockDim.x <= 1024, "the block is out of range");
  require(config.blockDim.x % WARP == 0, "only whole warps are emulated");
  require(config.dynamicSmemBytes <= std::max<size_t>(shared_limits[kernel], 48 << 10),
          "too much shared memory");
  if (fails_with("no-code")) return refuse(cudaErrorNoKernelImageForDevice);
  return enqueue(config.stream, {COMPUTE, time_of(config)},
                 [config, writable = std::move(writable), thread = std::move(thread)] {
                   if (launches++ == setting("EMULATED_LAUNCHES", -1))
                     sticky = cudaErrorIllegalAddress;
                   // A kernel that can write nothing has no effect but its time.
                   if (!sticky && !writable.empty()) run_grid(config, writable, thread);
                 });
}

size_t emulated_capacity() { return size_t(setting("EMULATED_BYTES", 1L << 31)); }
int emulated_contexts() { return int(contexts.count()); }

const char *cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorIllegalAddress ? "an illegal memory access" : "an emulated failure";
}

cudaError_t cudaGetLastError() { return sticky ? sticky : std::exchange(last_error, cudaSuccess); }

cudaError_t cudaDriverGetVersion(int *version) {
  *version = fails_with("no-driver") ? 0 : fails_with("old-driver") ? 11040 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
  static const std::pair<const char *, cudaError_t> failures[] = {
      {"no-driver", cudaErrorInsufficientDriver},
      {"old-driver", cudaErrorInsufficientDriver},
      {"stub", cudaErrorStubLibrary},
      {"no-device", cudaErrorNoDevice},
      {"802", cudaErrorSystemNotReady},
      {"803", cudaErrorSystemDriverMismatch},
      {"804", cudaErrorCompatNotSupportedOnDevice},
      {"no-address-space", cudaErrorMemoryAllocation}};
  for (const auto &[name, error] : failures)
    if (fails_with(name)) return refuse(error);
  *count = EMULATED_DEVICES;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  require_device(device);
  if (fails_with("busy")) return refuse(cudaErrorDevicesUnavailable);
  contexts.set(size_t(chosen = device));
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) { return sticky; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  require_device(device);
  *properties = {"Emulated GPU", capability(), EMULATED_MULTIPROCESSORS, emulated_capacity()};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  require_device(device);
  switch (attribute) {
  case cudaDevAttrClockRate: *value = EMULATED_CORE_KHZ; break;
  case cudaDevAttrMemoryClockRate: *value = EMULATED_MEMORY_KHZ; break;
  case cudaDevAttrGlobalMemoryBusWidth: *value = EMULATED_BUS_BITS; break;
  case cudaDevAttrL2CacheSize: *value = EMULATED_L2_BYTES; break;
  case cudaDevAttrMultiProcessorCount: *value = EMULATED_MULTIPROCESSORS; break;
  case cudaDevAttrComputeCapabilityMajor: *value = capability(); break;
  case cudaDevAttrComputeCapabilityMinor: *value = 0; break;
  case cudaDevAttrSingleToDoublePrecisionPerfRatio: *value = EMULATED_F32_PER_F64; break;
  case cudaDevAttrPageableMemoryAccessUsesHostPageTables: *value = coherent(); break;
  }
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *bus_id, int size, int device) {
  snprintf(bus_id, size_t(size), "0000:E%d:00.0", device);
  return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int other) {
  *possible = device != other && !fails_with("no-peers");
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int other, unsigned /*flags*/) {
  require(other != current_device() && !fails_with("no-peers"), "that device is no peer");
  require_device(other);
  if (peers[current_device()][size_t(other)]) return refuse(cudaErrorPeerAccessAlreadyEnabled);
  peers[current_device()].set(size_t(other));
  return sticky;
}

cudaError_t cudaDeviceReset() {
  require(!fails_with("shared-context"), "the context was reset while another library uses it");
  peers[current_device()].reset();
  for (auto &of_device : peers) of_device.reset(size_t(current_device()));
  forget_streams(current_device());
  forget_memory(current_device());
  forget_pins(current_device());
  contexts.reset(size_t(current_device()));
  return cudaSuccess;
}
