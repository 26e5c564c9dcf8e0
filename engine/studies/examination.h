// The doctor's verdict on running processes.
#pragma once

#include "engine/observe/sampler/sampler.h"
#include "engine/observe/watcher.h"
#include "engine/snapshot/recording.h"

// Waits so long, or less if the examination is to end; and says whether to go on.
typedef bool Wait(void *context, double seconds);

typedef struct {
  const Targets *targets;
  Recorder *recorder; // or NULL
  Wait *wait;         // NULL to watch for just long enough
  void *context;
  Sampler *sampler;        // NULL to leave the inside of the targets alone
  const RunTotals *totals; // that `wait` sets once the program has ended, with a wall time; or NULL
} Examination;

// Returns the most telling snapshot with the findings that lasted, or NULL if the targets were gone
// too soon. With a sampler there always is one, whose program is yet to be diagnosed.
Snapshot *examine(const Machine *machine, const Examination *examination);
