// The doctor's verdict on recordings. It takes one host at a time, so that a thousand need no more
// memory than one.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct Merge Merge;

// NULL, with the error, if no file can be used.
Merge *merge_open(const char *const *paths, int count, Error *error);

// The caller frees both.
typedef struct {
  Machine *machine;
  Snapshot *snapshot; // as from verdict_close, with fixes that name no pids
} Host;

void host_free(const Host *host);

// Judges the next host's recordings, each alone and then together, so that collisions between them
// show. False after the last.
bool merge_next(Merge *merge, Host *host);
// Returns the gaps of the whole set: files that are damaged, and ranks that none of them has.
unsigned merge_close(Merge *merge, Notes *unseen);
