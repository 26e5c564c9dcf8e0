// The GPUs that a trial can run on, by their CUDA device numbers.
#pragma once

#include "engine/machine/machine.h"
#include "kernels/cuda/cuda.h"

enum { MOST_DEVICES = 16 };

#define PCI_DEVICES "/sys/bus/pci/devices"

typedef struct {
  DeviceFacts device; // without a name if there is no such card
  int node;           // -1 if it is not known
} CudaCard;

// Starts CUDA, which can take seconds, but makes no context on any card. Until then this machine
// has no cards. One thread at a time may call it.
void cards_discover(const Machine *machine);
int card_count(const Machine *machine);
// With those of its limits that the machine's profile adds.
CudaCard card_at(const Machine *machine, int number);
// The first of the nearest ones.
int card_nearest(const Machine *machine, int node);
