// The address space of each sampled process: its files and its blocks of memory.
#pragma once

#include "engine/observe/sampler/blocks.h"
#include "engine/observe/sampler/event.h"
#include "engine/observe/sampler/images.h"

// A sampled access, whose page is yet to be located.
typedef struct {
  uint64_t address;
  Site *site;
  int cpu, part; // of its block
  bool shared;   // as its site was then
} Visit;

// A place that a thread was seen at.
typedef struct {
  uint64_t offset : 48; // in its block, or in its space
  uint64_t lane : 16;
} Mark;

enum { MOST_VISITS = 512, KEPT_ACCESSES = 1 << 15 };

typedef struct {
  int pid;
  bool attached;           // its present program ran before we knew of it
  bool followed_by_thread; // since it was not started under the sampler
  Images images;
  Blocks blocks;
  double maps_due;
  Visit *visits;
  int64_t visit_count; // of which a fair choice is kept
  Mark *accesses;
  int64_t access_count;                            // likewise
  double cpu_seconds, page_faults, resident_bytes; // at the last poll
  double seen_faults, peak_pages, repeated_faults; // since it was first seen
  bool has_worked;
} Space;

// It begins as zeros, but for `binaries`.
typedef struct {
  Binaries *binaries;
  Space **list;
  int count, latest;
  // Also of those that have ended:
  double cpu_seconds, page_faults, repeated_faults, peak_bytes;
  int64_t workers; // the processes that have had a tick
} Spaces;

void spaces_free(Spaces *spaces);
// NULL if there is none.
Space *spaces_find(Spaces *spaces, int pid);
// Adds it if need be.
Space *spaces_get(Spaces *spaces, int pid);
// One that runs already.
void spaces_attach(Spaces *spaces, int pid);

void spaces_fork(Spaces *spaces, int pid, int parent);
// For an exec.
void space_clear(Space *space);
// Returns how many bytes of memory are new.
uint64_t space_map(Spaces *spaces, Space *space, const Event *mapping);
// For whoever is not told of mappings. It does so only now and then.
void space_read_maps(Spaces *spaces, Space *space, double now);

// Brings the totals up to date, and drops the processes that have ended.
void spaces_poll(Spaces *spaces);
