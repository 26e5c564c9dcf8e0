// One tick of a thread, with all that has been worked out about it.
#pragma once

#include "engine/observe/sampler/blocks.h"
#include "engine/observe/sampler/lanes.h"
#include "engine/observe/sampler/unwind.h"
#include "engine/observe/sampler/walk.h"

// An array that the sampled code is using.
typedef struct {
  Site *site;
  uint64_t block, address; // the start of its block, and its first access
  double bytes;            // of the array, in all processes
  double block_bytes;
  bool vague; // as all its accesses are
  bool is_variable;
  bool erratic, stalls; // any of its accesses; and the one at hand, if that is an erratic load
} Use;

enum { MOST_USES = 12 };

typedef struct {
  const Event *event;
  Lane *lane;
  Frames frames;
  const Surroundings *around;
  Accesses accesses;
  int use_count;
  Use uses[MOST_USES];
} Sample;
