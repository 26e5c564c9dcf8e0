#include "engine/observe/sampler/malloc_faults.h"

#include <unistd.h>

enum { SIZE_OFFSET = 8, ALIGNMENT = 16, SMALLEST_CHUNK = 32, SMALLEST_MAPPED = 64 * KIB };

// A large block has a mapping of its own, which begins with the header. The kernel reports that
// joined with its neighbours, so its end is the one that a register agrees with.
static Block mapped_block(const Blocks *blocks, const Block *at, const Event *fault) {
  uint64_t page = (uint64_t)getpagesize(), begin = fault->address & -page, bytes = 0;
  if (fault->address - begin > SIZE_OFFSET || at->kind == BLOCK_HEAP) return (Block){0};
  for (int i = 0; i < REGISTER_COUNT; i++) {
    uint64_t size = fault->registers[i] & -(uint64_t)ALIGNMENT;
    if (size % page == 0 && size >= SMALLEST_MAPPED && size < begin && size > bytes &&
        blocks_find(blocks, begin + size - 1) && blocks_have_edge_at(blocks, begin + size))
      bytes = size;
  }
  return (Block){begin, begin + bytes, BLOCK_ALLOCATED};
}

// A smaller one is cut from the heap, and the header that faults is that of the rest. Two registers
// add up to it: the block's start, and its size.
static Block heap_block(const Blocks *blocks, const Event *fault) {
  uint64_t end = fault->address - SIZE_OFFSET;
  for (int i = 0; end % ALIGNMENT == 0 && i < REGISTER_COUNT; i++) {
    uint64_t begin = fault->registers[i];
    for (int j = 0; begin < end && end - begin >= SMALLEST_CHUNK && j < REGISTER_COUNT; j++)
      if ((fault->registers[j] & -(uint64_t)ALIGNMENT) == end - begin && begin > end - begin &&
          blocks_find(blocks, begin))
        return (Block){begin, end, BLOCK_ALLOCATED, .inferred = true};
  }
  return (Block){0};
}

Block block_by_fault(const Blocks *blocks, const Event *fault) {
  const Block *at = blocks_find(blocks, fault->address);
  if (!at) return (Block){0};
  Block block = mapped_block(blocks, at, fault);
  if (block.begin < block.end) return block;
  block = heap_block(blocks, fault);
  // Blocks that fit in a page that is there already bring no fault. This one stands for them.
  const Block *before = blocks_find(blocks, block.begin - 1);
  if (before && !is_variable(before->kind) &&
      block.begin - before->begin < 2 * (uint64_t)getpagesize())
    block.begin = before->begin;
  return block;
}

bool is_within_malloc(const Binaries *binaries, const Frames *frames) {
  CodeKind first = code_kind(binaries, frames->code[0]);
  return first == CODE_ALLOCATOR ||
         (first == CODE_SUPPORT && frames->count > 1 &&
          binary_at(binaries, frames->code[0]) == binary_at(binaries, frames->code[1]));
}

bool is_for_libc(const Binaries *binaries, const Frames *frames) {
  int last = 0;
  while (last + 1 < frames->count &&
         binary_at(binaries, frames->code[last + 1]) == binary_at(binaries, frames->code[0]))
    last++;
  return symbol_at(binaries, frames->code[last]) &&
         code_kind(binaries, frames->code[last]) == CODE_SUPPORT;
}
