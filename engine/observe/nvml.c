#include "engine/observe/nvml.h"

#include "kernels/library.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Some toolkits lack nvml.h. Every call returns 0 for success.
typedef void *Card;
typedef struct {
  unsigned long long total, free, used;
} Memory;
typedef struct {
  unsigned gpu, memory; // percent of the time
} Utilisation;

struct Nvml {
  int (*start)(void), (*stop)(void);
  int (*find)(const char *bus_id, Card *card);
  int (*name)(Card card, char *name, unsigned size);
  int (*memory)(Card card, Memory *memory);
  int (*utilisation)(Card card, Utilisation *utilisation);
  int (*power)(Card card, unsigned *milliwatts);
};

Nvml *nvml_open(void) {
  void *file = library_open("libnvidia-ml.so.1");
  if (!file) return NULL;
  Nvml *nvml = allocate(1, sizeof *nvml);
  if ((nvml->start = dlsym(file, "nvmlInit_v2")) && (nvml->stop = dlsym(file, "nvmlShutdown")) &&
      (nvml->find = dlsym(file, "nvmlDeviceGetHandleByPciBusId_v2")) &&
      (nvml->name = dlsym(file, "nvmlDeviceGetName")) &&
      (nvml->memory = dlsym(file, "nvmlDeviceGetMemoryInfo")) &&
      (nvml->utilisation = dlsym(file, "nvmlDeviceGetUtilizationRates")) &&
      (nvml->power = dlsym(file, "nvmlDeviceGetPowerUsage")) && !nvml->start())
    return nvml;
  free(nvml);
  return NULL;
}

void nvml_close(Nvml *nvml) {
  nvml->stop();
  free(nvml);
}

void nvml_read(const Nvml *nvml, GpuView *gpu) {
  Card card;
  char name[96];
  Memory memory;
  Utilisation utilisation;
  unsigned milliwatts;
  bool found = !nvml->find(gpu->bus_id, &card), has_memory = found && !nvml->memory(card, &memory);
  if (found && !nvml->name(card, name, sizeof name))
    snprintf(gpu->name, sizeof gpu->name, "%s", name);
  gpu->bytes = has_memory ? (double)memory.total : NAN;
  gpu->used_bytes = has_memory ? (double)memory.used : NAN;
  gpu->busy = found && !nvml->utilisation(card, &utilisation) ? utilisation.gpu / 100.0 : NAN;
  gpu->watts = found && !nvml->power(card, &milliwatts) ? milliwatts / 1e3 : NAN;
}
