#include "engine/observe/gpus.h"

#include "engine/base/file.h"
#include "engine/base/thread.h"
#include "engine/observe/nvml.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// NVML can take seconds to start, so it is read by a thread of its own.
struct Gpus {
  const Machine *machine;
  pthread_mutex_t lock; // of the list, and of `closing`
  pthread_cond_t closed;
  pthread_t reader;
  bool reading, closing;
  int count;
  GpuView list[MOST_GPUS];
};

static void *read_every_second(void *context) {
  Gpus *gpus = context;
  pthread_setname_np(pthread_self(), "nvml");
  Nvml *nvml = nvml_open();
  if (!nvml) return NULL;
  pthread_mutex_lock(&gpus->lock);
  while (!gpus->closing) {
    for (int i = 0; i < gpus->count; i++) {
      GpuView gpu = gpus->list[i];
      pthread_mutex_unlock(&gpus->lock);
      nvml_read(nvml, &gpu);
      pthread_mutex_lock(&gpus->lock);
      gpus->list[i] = gpu;
    }
    struct timespec due;
    clock_gettime(CLOCK_REALTIME, &due);
    due.tv_sec++;
    if (!gpus->closing) pthread_cond_timedwait(&gpus->closed, &gpus->lock, &due);
  }
  pthread_mutex_unlock(&gpus->lock);
  nvml_close(nvml);
  return NULL;
}

// Returns its place in the list, or -1 if that is full.
static int add(Gpus *gpus, const char *bus_id, const char *name, double node_id) {
  for (int i = 0; i < gpus->count; i++)
    if (!strcmp(gpus->list[i].bus_id, bus_id)) return i;
  if (gpus->count == MOST_GPUS) return -1;
  GpuView *gpu = &gpus->list[gpus->count];
  *gpu = unknown_gpu;
  snprintf(gpu->bus_id, sizeof gpu->bus_id, "%s", bus_id);
  snprintf(gpu->name, sizeof gpu->name, "%s", name);
  gpu->node = gpus->machine->node_count == 1
                  ? 0
                  : machine_node(gpus->machine, node_id >= 0 ? (int)node_id : -1);
  return gpus->count++;
}

static long hexadecimal(const char *directory, const char *name) {
  char written[16];
  file_peek(directory, name, written, sizeof written);
  return strtol(written, NULL, 16);
}

// NULL if the device is no GPU. Other makers' display chips only serve a server's console.
static const char *kind_of(const char *device) {
  return gpu_kind((int)(hexadecimal(device, "class") >> 16), (int)hexadecimal(device, "vendor"),
                  (int)hexadecimal(device, "device"));
}

Gpus *gpus_open(const Machine *machine, const char *directory) {
  Gpus *gpus = allocate(1, sizeof *gpus);
  *gpus = (Gpus){machine, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
  glob_t devices = {0};
  glob(text("%s/*", directory).s, 0, NULL, &devices);
  for (size_t i = 0; i < devices.gl_pathc; i++) {
    const char *device = devices.gl_pathv[i], *kind = kind_of(device);
    if (kind) add(gpus, basename(device), kind, file_number(device, "numa_node"));
  }
  globfree(&devices);
  return gpus;
}

void gpus_close(Gpus *gpus) {
  pthread_mutex_lock(&gpus->lock);
  gpus->closing = true;
  pthread_cond_signal(&gpus->closed);
  pthread_mutex_unlock(&gpus->lock);
  if (gpus->reading) pthread_join(gpus->reader, NULL);
  free(gpus);
}

void gpus_report(Gpus *gpus, Snapshot *snapshot) {
  const DeviceFacts *ours = &snapshot->offload.device;
  pthread_mutex_lock(&gpus->lock);
  int place = *ours->name ? add(gpus, ours->bus_id, ours->name, NAN) : -1;
  snapshot->gpu_count = gpus->count;
  memcpy(snapshot->gpus, gpus->list, sizeof gpus->list);
  pthread_mutex_unlock(&gpus->lock);
  if (place >= 0) memcpy(snapshot->gpus[place].name, ours->name, sizeof ours->name);
  if (gpus->count && !gpus->reading)
    gpus->reading = !thread_start(&gpus->reader, read_every_second, gpus);
}
