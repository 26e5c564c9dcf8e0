#include "engine/observe/nvml.h"

#include "kernels/library.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Some toolkits lack nvml.h. Every call returns 0 for success.
enum { NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7 };
typedef void *Card;
typedef struct {
  char old_bus_id[16];
  unsigned domain, bus, device, model, board;
  char bus_id[32];
} Pci;
typedef struct {
  unsigned version;
  unsigned long long total, reserved, free, used;
} Memory;
typedef struct {
  unsigned gpu, memory; // percent of the time
} Utilisation;
typedef struct {
  unsigned pid;
  unsigned long long bytes; // all ones if unknown
} Process;
// This is the first version of these calls, which all drivers have. Later ones add only MIG's ids.
typedef int ListProcesses(Card card, unsigned *count, Process *processes);

struct Nvml {
  bool started;
  int (*start)(void), (*stop)(void);
  int (*count)(unsigned *count);
  int (*nth)(unsigned index, Card *card);
  int (*pci)(Card card, Pci *pci);
  int (*find)(const char *bus_id, Card *card);
  int (*name)(Card card, char *name, unsigned size), (*uuid)(Card card, char *uuid, unsigned size);
  int (*utilisation)(Card card, Utilisation *utilisation);
  int (*power)(Card card, unsigned *milliwatts);
  // These may be NULL. An old driver has only a call that counts its own memory as used.
  int (*memory)(Card card, Memory *memory);
  int (*mig)(Card card, unsigned *now, unsigned *pending);
  ListProcesses *processes, *mps_clients;
};

Nvml *nvml_open(void) {
  void *file = library_open("libnvidia-ml.so.1");
  if (!file) return NULL;
  Nvml *nvml = allocate(1, sizeof *nvml);
  nvml->memory = dlsym(file, "nvmlDeviceGetMemoryInfo_v2");
  nvml->mig = dlsym(file, "nvmlDeviceGetMigMode");
  nvml->processes = dlsym(file, "nvmlDeviceGetComputeRunningProcesses");
  nvml->mps_clients = dlsym(file, "nvmlDeviceGetMPSComputeRunningProcesses");
  if ((nvml->start = dlsym(file, "nvmlInit_v2")) && (nvml->stop = dlsym(file, "nvmlShutdown")) &&
      (nvml->count = dlsym(file, "nvmlDeviceGetCount_v2")) &&
      (nvml->nth = dlsym(file, "nvmlDeviceGetHandleByIndex_v2")) &&
      (nvml->pci = dlsym(file, "nvmlDeviceGetPciInfo_v3")) &&
      (nvml->find = dlsym(file, "nvmlDeviceGetHandleByPciBusId_v2")) &&
      (nvml->name = dlsym(file, "nvmlDeviceGetName")) &&
      (nvml->uuid = dlsym(file, "nvmlDeviceGetUUID")) &&
      (nvml->utilisation = dlsym(file, "nvmlDeviceGetUtilizationRates")) &&
      (nvml->power = dlsym(file, "nvmlDeviceGetPowerUsage")))
    return nvml;
  free(nvml);
  return NULL;
}

bool nvml_start(Nvml *nvml) { return nvml->started = !nvml->start(); }

void nvml_close(Nvml *nvml) {
  if (nvml->started) nvml->stop();
  free(nvml);
}

int nvml_list(const Nvml *nvml, BusId *ids, int most) {
  unsigned all;
  int count = 0;
  if (nvml->count(&all)) return 0;
  for (unsigned i = 0; i < all && count < most; i++) {
    Card card;
    Pci pci;
    if (!nvml->nth(i, &card) && !nvml->pci(card, &pci))
      snprintf(ids[count++], sizeof(BusId), "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
  }
  return count;
}

// A client of MPS may be in both lists. `first` is where this card's contexts begin.
static void add_context(Contexts *contexts, int first, const Context *context) {
  int place = first;
  while (place < contexts->count && contexts->list[place].pid != context->pid) place++;
  if (place == contexts->count)
    contexts->list = reallocate(contexts->list, ++contexts->count, sizeof(Context));
  contexts->list[place] = *context;
}

// Returns NVML's status.
static int add_processes(ListProcesses *list, Card card, Context context, Contexts *contexts,
                         int first) {
  enum { SPARE = 16, ATTEMPTS = 3 }; // more processes may start between two calls
  Process *processes = NULL;
  unsigned count = 0;
  int status = INSUFFICIENT_SIZE;
  for (int i = 0; i < ATTEMPTS && status == INSUFFICIENT_SIZE; i++) {
    count += SPARE;
    processes = reallocate(processes, count, sizeof *processes);
    status = list(card, &count, processes);
  }
  for (unsigned i = 0; !status && i < count; i++) {
    context.pid = (int)processes[i].pid;
    context.use.bytes = processes[i].bytes == ULLONG_MAX ? NAN : (double)processes[i].bytes;
    add_context(contexts, first, &context);
  }
  free(processes);
  return status;
}

static void read_processes(const Nvml *nvml, Card card, GpuView *gpu, Contexts *contexts) {
  int first = contexts->count;
  Context context = {0};
  memcpy(context.use.bus_id, gpu->bus_id, sizeof(BusId));
  if (!nvml->processes || add_processes(nvml->processes, card, context, contexts, first)) return;
  context.use.through_mps = true;
  int status =
      nvml->mps_clients ? add_processes(nvml->mps_clients, card, context, contexts, first) : 0;
  if (!status || status == NOT_SUPPORTED) gpu->processes = contexts->count - first;
}

void nvml_read(const Nvml *nvml, GpuView *gpu, Contexts *contexts) {
  Card card;
  char words[96];
  Memory memory = {.version = sizeof memory | 2U << 24};
  Utilisation utilisation;
  unsigned milliwatts, split, pending;
  gpu->bytes = gpu->used_bytes = gpu->busy = gpu->watts = NAN;
  gpu->processes = -1;
  if (nvml->find(gpu->bus_id, &card)) return;
  if (!nvml->name(card, words, sizeof words)) snprintf(gpu->name, sizeof gpu->name, "%s", words);
  if (!nvml->uuid(card, words, sizeof words)) snprintf(gpu->uuid, sizeof gpu->uuid, "%s", words);
  gpu->mig = nvml->mig && !nvml->mig(card, &split, &pending) && split;
  if (nvml->memory && !nvml->memory(card, &memory)) {
    gpu->bytes = (double)memory.total;
    gpu->used_bytes = (double)memory.used;
  }
  if (!nvml->utilisation(card, &utilisation)) gpu->busy = utilisation.gpu / 100.0;
  if (!nvml->power(card, &milliwatts)) gpu->watts = milliwatts / 1e3;
  read_processes(nvml, card, gpu, contexts);
}
