// Moves the pages of a running program, a few at a time; and moves them back.
#pragma once

#include "engine/observe/sampler/slice.h"
#include "engine/snapshot/snapshot.h"

// It begins as zeros.
typedef struct {
  Slices wanted;
  Slices way_back; // where the pages were before each move, the earliest first
  bool returning;
  // A huge page takes its neighbours along, so where all of them lie is noted before any moves.
  bool noting;
  int64_t next;  // of the wanted slices,
  uint64_t done; // and so many of its bytes
  double bytes, done_bytes, moved_bytes, stuck_bytes;
  int failure; // an error number
} Migration;

// Both give up what was under way. The first takes over the slices.
void migration_begin(Migration *migration, Slices slices);
void migration_begin_return(Migration *migration);
void migration_free(Migration *migration);

static inline bool migration_goes_on(const Migration *migration) {
  return migration->next < migration->wanted.count;
}
// For about so long. It leaves alone every process that is not among the look's targets.
void migration_advance(Migration *migration, const Machine *machine, const Snapshot *look,
                       double seconds);
// "Moved 72 MiB of pages."
Text migration_outcome(const Migration *migration);
