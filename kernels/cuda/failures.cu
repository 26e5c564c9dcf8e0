// What can go wrong with a GPU, in words that say what to do.
#include "kernels/cuda/device.cuh"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>

bool device_fail(Device *device, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!*device->failure) vsnprintf(device->failure, sizeof device->failure, format, arguments);
  va_end(arguments);
  return false;
}

// After one of these, CUDA refuses every call until the process ends. Older toolkits lack some of
// their names.
static bool is_sticky(int status) {
  static const int sticky[] = {214, 226, 700, 702, 710, 714, 715,
                               716, 717, 718, 719, 721, 810, 911};
  for (int known : sticky)
    if (status == known) return true;
  return false;
}

static bool fail_for_driver(Device *device) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (!driver) return device_fail(device, "no GPU can be used: there is no NVIDIA driver here");
  return device_fail(
      device, "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs CUDA %d",
      driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
}

static bool fail_for_absence(Device *device) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (!visible) return device_fail(device, "the driver sees no GPU; in a batch job, ask for one");
  return device_fail(device, "no GPU is visible: CUDA_VISIBLE_DEVICES is '%.80s'", visible);
}

// CUDA reserves many gigabytes of addresses, and maps the device's memory among the host's.
static bool fail_for_memory(Device *device) {
  rlimit addresses;
  if (getrlimit(RLIMIT_AS, &addresses) || addresses.rlim_cur == RLIM_INFINITY)
    return device_fail(device, "GPU %d has too little free memory", device->index);
  return device_fail(
      device,
      "CUDA could not get memory. It needs a very large address space, and ulimit -v "
      "allows only %.3g GiB here: lift that limit%s",
      double(addresses.rlim_cur) / (1 << 30),
      device->started ? ". If that does not help, the GPU is full" : "");
}

bool device_check(Device *device, cudaError_t status) {
  if (status == cudaSuccess) return !*device->failure;
  switch (status) {
  case cudaErrorInsufficientDriver: return fail_for_driver(device);
  case cudaErrorNoDevice: return fail_for_absence(device);
  case cudaErrorStubLibrary:
    return device_fail(
        device,
        "no GPU can be used: libcuda is the toolkit's stub, not a driver's; see LD_LIBRARY_PATH");
  case cudaErrorDevicesUnavailable:
    return device_fail(
        device, "GPU %d is busy: another process has exclusive use of it, or its use is prohibited",
        device->index);
  case cudaErrorMemoryAllocation: return fail_for_memory(device);
  case cudaErrorSystemNotReady:
    return device_fail(device, "the GPUs are not ready (CUDA error 802): ask an administrator "
                               "whether the service nvidia-fabricmanager runs on this node");
  case cudaErrorSystemDriverMismatch:
    return device_fail(device, "libcuda is not of the same version as the kernel's driver (CUDA "
                               "error 803): take any other libcuda out of LD_LIBRARY_PATH; after "
                               "an update of the driver, the node needs a reboot");
  case cudaErrorCompatNotSupportedOnDevice:
    return device_fail(device, "this GPU cannot use CUDA's forward-compatibility libraries (CUDA "
                               "error 804): take their directory, compat, out of LD_LIBRARY_PATH, "
                               "and build with a CUDA that the driver supports");
  case cudaErrorNoKernelImageForDevice:
  case cudaErrorUnsupportedPtxVersion:
    return device_fail(device, "this build has no code that GPU %d can run: it is %s",
                       device->index, cuda_calls()->build);
  default:
    return device_fail(device, "GPU %d failed with CUDA error %d (%s)%s", device->index,
                       int(status), cudaGetErrorString(status),
                       is_sticky(status) ? ", and cannot be used until numawhy is started again"
                                         : "");
  }
}

bool device_ready(Device *device) {
  return !*device->failure && device_check(device, cudaSetDevice(device->index));
}
