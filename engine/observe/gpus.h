// The machine's GPUs: listed from PCI, and read with NVML where that is present. CUDA has no part
// in it, since starting that would take a card from other users.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct Gpus Gpus;

// `directory` is laid out as PCI_DEVICES.
Gpus *gpus_open(const Machine *machine, const char *directory);
void gpus_close(Gpus *gpus);
// The latest readings. A card that PCI hides is listed if NVML knows it, or if the snapshot's trial
// runs on it. NVML is started once a card is known, or a job is watched.
void gpus_report(Gpus *gpus, Snapshot *snapshot);
// Whether NVML has been started, but has not answered within so many seconds from now.
bool gpus_are_late(Gpus *gpus, double seconds);
// Sets the cards on which a process has a context. False if none is found, but it may have one.
bool gpus_find_uses(Gpus *gpus, ProcessView *process);
