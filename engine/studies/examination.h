// The doctor's verdict on running processes.
#pragma once

#include "engine/observe/watcher.h"
#include "engine/snapshot/recording.h"

// Waits so long, or less if the examination is to end; and says whether to go on.
typedef bool Wait(void *context, double seconds);

// Watches until `wait` says to stop; without one, for just long enough. Returns the most telling
// snapshot with the findings that lasted, or NULL if the targets were gone too soon.
Snapshot *examine(const Machine *machine, const Targets *targets, Recorder *recorder, Wait *wait,
                  void *context);
