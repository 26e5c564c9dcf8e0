// A capture holds what the kernel said of a real job, before the observer made anything of it. It
// is JSON Lines: the machine, the job's command and its processes' circumstances; then one reading
// a line.
#pragma once

#include "engine/snapshot/snapshot.h"

#include <stdio.h>

// Reads the threads of a watcher's snapshot, as often as a verdict needs and once more.
void capture_write(FILE *file, const Machine *machine, const Snapshot *job, const char *command);

typedef struct {
  Machine *machine;
  Snapshot *verdict;
} Replay;

// Takes a capture through the observer, the rules and the verdict. The caller frees both.
Replay capture_replay(const char *path);
