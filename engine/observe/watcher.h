// Observes other processes: the targets, and the neighbours that are in their way.
#pragma once

#include "engine/observe/gpus.h"
#include "engine/observe/roster.h"
#include "engine/snapshot/snapshot.h"

// Of one core: what `watch` may take, and what a doctor that runs beside its job may.
#define WATCH_CPU_SHARE 0.025
#define COMPANION_CPU_SHARE 0.01

enum { LOOKS_FOR_A_VERDICT = 3 }; // two windows

typedef struct Watcher Watcher;

Watcher *watcher_create(const Machine *machine, const Targets *targets);
void watcher_free(Watcher *watcher);

// From now on its looks have the GPUs, and who uses them. They must outlast the watcher.
void watcher_add_gpus(Watcher *watcher, Gpus *gpus);
// Where the targets are only those that are awake, this one counts as such.
void watcher_choose(Watcher *watcher, int pid);
// All the processes of the last look.
const Roster *watcher_roster(const Watcher *watcher);

// It has no processes once all have exited. Its progress is below 1 until threads can be busy.
Snapshot *watcher_look(Watcher *watcher);
// The seconds to wait before the next look, so that the last one, with all that this thread has
// done since, takes no more than this share of a CPU.
double watcher_rest(const Watcher *watcher, double cpu_share);
