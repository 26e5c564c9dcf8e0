// A program's arrays. A site stands for all the blocks that one chain of calls has allocated, and
// counts who first touched them, who uses them, and where their pages lie.
#pragma once

#include "engine/observe/sampler/sample.h"
#include "engine/observe/sampler/slice.h"
#include "engine/observe/sampler/source.h"
#include "engine/observe/sampler/spaces.h"

// Who does something to an array: all are counted, and a fair choice of them is kept.
typedef struct {
  int64_t samples;
  LaneCounts lanes;
  Mark *marks; // only of one process
  int mark_count;
  int64_t offered;
} Visitors;

// By their offsets.
void marks_sort(Mark *marks, int count);

enum { TOUCH_PLACES = 3, SITE_LINES = 4, SITE_PARTS = 32 };

// The sampled accesses to one part of a site's blocks.
typedef struct {
  int64_t used;           // all of them
  int64_t located, local; // those whose page was found, and found near their thread
} Part;

struct Site {
  uint64_t key; // its variable, its mapping's address or a hash of its calls; or 0 for all the rest
                // of its kind
  BlockKind kind;
  bool temporary; // it stands for blocks that come and go too quickly to be told apart
  Frames allocation;
  int number;             // in the order in which they were first seen
  int64_t repeats;        // allocations of memory that was allocated before
  bool by_worker;         // a thread other than the main one has allocated it
  bool inferred;          // as some of its blocks are
  double bytes, extent;   // at most; the second of its picture
  double allocated_bytes; // in all
  uint64_t origin;        // of the first of its rows
  int processes, home;    // the second is the pid whose blocks are pictured

  Visitors touchers, users;
  double last_touch;
  bool was_shared;         // a second thread has used it
  int64_t filling_samples; // of its uses, those that came between its first touches
  int64_t lone_samples;    // before that, which `users` leaves out
  struct {
    Frames frames;
    int64_t count;
  } touch_places[TOUCH_PLACES];

  // See locate.c.
  double live_bytes, probe_step, next_probe, probes_made;
  int live_processes, last_pid;
  float *node_probes, *new_probes; // for each node
  int16_t *nodes;                  // a strip
  Part parts[SITE_PARTS];

  int line_count; // 0 until it is needed
  SourceLine lines[SITE_LINES];
  const char *names[SITE_LINES];
};

enum { MOST_SITES = 768 };

// It begins as zeros, but for the first two.
typedef struct {
  const Binaries *binaries;
  Unwinder *unwinder;

  void *tree;
  Site wanted; // a key for that
  Site *sites[MOST_SITES + BLOCK_ALLOCATED + 2];
  int count;
  int64_t large_blocks; // that have been allocated
  uint64_t random;
  bool keeps_accesses; // in each space, for arrays_slice
} Arrays;

void arrays_free(Arrays *arrays);

void arrays_allocate(Arrays *arrays, Space *space, Block block, const Frames *frames,
                     bool by_worker);
// A page fault, so many seconds into the run.
void arrays_touch(Arrays *arrays, Space *space, const Event *event, uint64_t address,
                  const Lane *lane, double seconds);
// Counts the sample's accesses, and lists its uses.
void arrays_use(Arrays *arrays, Space *space, Sample *sample);
// Where an address is in the site's picture. Rows that lie one after the other on the heap make one
// array; any other blocks are laid over each other.
uint64_t site_offset(const Site *site, const Block *block, uint64_t address);
// That for which a block's uses count. NULL if it has none yet.
Site *site_in_use(Arrays *arrays, const Block *block);

// The most used first, and then the largest. Returns how many of them are worth showing.
int arrays_rank(Arrays *arrays);

// In locate.c: measures the sites; and asks the kernel where the pages of the first ones lie.
void arrays_measure(Arrays *arrays, const Spaces *spaces);
void arrays_locate(Arrays *arrays, const Spaces *spaces, const Machine *machine);
// Which accesses were local, once threads or pages have moved.
void arrays_forget_places(Arrays *arrays, const Spaces *spaces);

// In slices.c: each part with the node of its users, or else all of them interleaved.
Slices arrays_slice(Arrays *arrays, const Spaces *spaces, const Lanes *lanes,
                    const Machine *machine, bool by_users);

// In array_report.c. `threads` is as from lanes_report.
void arrays_report(Arrays *arrays, const Machine *machine, const int16_t *threads,
                   ProgramView *program);
