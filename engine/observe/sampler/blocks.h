// The memory of one process, as blocks that do not overlap. No sampler hears of free or munmap, so
// a block lasts until another takes its place.
#pragma once

#include "engine/observe/sampler/binaries.h"

typedef struct Site Site; // see arrays.h

typedef enum {

  BLOCK_MAPPING,
  BLOCK_HEAP,
  BLOCK_STACK,
  BLOCK_FILE,

  BLOCK_STATIC,
  BLOCK_ALLOCATED,
} BlockKind;

// Of the others, only the mapping is known.
static inline bool is_variable(BlockKind kind) {
  return kind == BLOCK_STATIC || kind == BLOCK_ALLOCATED;
}

typedef struct {
  uint64_t begin, end;
  BlockKind kind;
  Code variable;       // of a static one
  Site *site;          // NULL until it is needed
  bool old;            // its pages were touched before we saw it, or by the process's parent
  bool inferred;       // from a fault in the heap, so it may have gone to another owner unseen
  bool joined;         // from several small ones
  bool freed;          // as is known, since another allocation has taken a part of it
  double filled_bytes; // by its page faults
  int calm_uses;       // samples in a row that brought no page fault, until it counts as full
  // When each huge page's worth of it was first touched; 0 for not yet.
  float *touched;
  int touched_count;
} Block;

enum { CALM_USES_OF_A_FULL_BLOCK = 20 };

// It begins as zeros.
typedef struct {
  Block *list; // by address
  int count;
} Blocks;

void blocks_free(Blocks *blocks);
// As a child process has them.
Blocks blocks_inherit(const Blocks *parent);

// NULL if there is none. It lasts until the blocks change.
Block *blocks_find(const Blocks *blocks, uint64_t address);
// The start of a variable that is among the next few blocks after the address, or else the highest.
uint64_t blocks_next_variable(const Blocks *blocks, uint64_t address);
bool blocks_have_edge_at(const Blocks *blocks, uint64_t address);
// Over whatever was there. A small one joins the block before it, if that has the same site.
void blocks_put(Blocks *blocks, Block block);
// Only where there is none. Returns how many bytes that was.
uint64_t blocks_fill(Blocks *blocks, Block block);

// Whether a page fault there can be a first touch. NUMA balancing makes old pages fault again.
bool block_touch(Block *block, uint64_t address, double seconds);
