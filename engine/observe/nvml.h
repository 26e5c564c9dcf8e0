// NVIDIA's management library, loaded on demand. None of its calls makes a CUDA context.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct Nvml Nvml;

// A process on a card. The pid is the host's, even if we are in a container.
typedef struct {
  int pid;
  GpuUse use;
} Context;

typedef struct {
  int count;
  Context *list; // the caller frees it
} Contexts;

// NULL if it is absent.
Nvml *nvml_open(void);
// It may take seconds, and fails if there is no driver.
bool nvml_start(Nvml *nvml);
void nvml_close(Nvml *nvml);

// The cards that we may use. Returns how many.
int nvml_list(const Nvml *nvml, BusId *ids, int most);
// Finds the card by its bus id, since NVML counts otherwise than CUDA. Adds its processes to
// `contexts`.
void nvml_read(const Nvml *nvml, GpuView *gpu, Contexts *contexts);
