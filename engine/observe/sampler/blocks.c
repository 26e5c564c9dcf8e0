#include "engine/observe/sampler/blocks.h"

#include <stdlib.h>
#include <string.h>

// Past the first limit, small blocks stay part of their mapping.
enum { MOST_SMALL_BLOCKS = 2048, MOST_BLOCKS = 4096, SMALL_BYTES = 128 * KIB, HEADER_BYTES = 64 };
enum { HUGE_PAGE_BITS = 21, MOST_HUGE_PAGES = 1 << 20 };
// The threads that fill a huge page's worth do so at about the same time.
static const double filling_seconds = 0.25;

void blocks_free(Blocks *blocks) {
  for (int i = 0; i < blocks->count; i++) free(blocks->list[i].touched);
  free(blocks->list);
  *blocks = (Blocks){0};
}

static Block part_of(const Block *block, uint64_t begin, uint64_t end) {
  Block part = *block;
  part.begin = begin;
  part.end = end;
  part.touched = NULL;
  part.touched_count = 0;
  return part;
}

Blocks blocks_inherit(const Blocks *parent) {
  Blocks blocks = {allocate(parent->count, sizeof(Block)), parent->count};
  for (int i = 0; i < blocks.count; i++) {
    blocks.list[i] = part_of(&parent->list[i], parent->list[i].begin, parent->list[i].end);
    blocks.list[i].old = true;
  }
  return blocks;
}

// The index of the first that ends after the address.
static int first_past(const Blocks *blocks, uint64_t address) {
  int low = 0;
  for (int high = blocks->count; low < high;) {
    int middle = (low + high) / 2;
    if (blocks->list[middle].end <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

Block *blocks_find(const Blocks *blocks, uint64_t address) {
  int index = first_past(blocks, address);
  return index < blocks->count && blocks->list[index].begin <= address ? &blocks->list[index]
                                                                       : NULL;
}

uint64_t blocks_next_variable(const Blocks *blocks, uint64_t address) {
  enum { NEAR = 3 };
  for (int first = first_past(blocks, address), i = first; i < MIN(blocks->count, first + NEAR);
       i++)
    if (blocks->list[i].begin > address && is_variable(blocks->list[i].kind))
      return blocks->list[i].begin;
  return UINT64_MAX;
}

bool blocks_have_edge_at(const Blocks *blocks, uint64_t address) {
  return blocks_find(blocks, address - 1) != blocks_find(blocks, address);
}

static void splice(Blocks *blocks, int first, int removed, const Block *added, int count) {
  for (int i = first; i < first + removed; i++) free(blocks->list[i].touched);
  if (count > removed)
    blocks->list = reallocate(blocks->list, blocks->count + count - removed, sizeof(Block));
  memmove(blocks->list + first + count, blocks->list + first + removed,
          (size_t)(blocks->count - first - removed) * sizeof(Block));
  memcpy(blocks->list + first, added, (size_t)count * sizeof(Block));
  blocks->count += count - removed;
}

static bool continues(const Block *before, const Block *block) {
  return before->kind == block->kind && !before->freed && before->site == block->site &&
         before->end + HEADER_BYTES >= block->begin && before->end <= block->end &&
         (block->kind == BLOCK_HEAP ||
          (block->kind == BLOCK_ALLOCATED && block->end - block->begin < SMALL_BYTES));
}

void blocks_put(Blocks *blocks, Block block) {
  if (block.begin >= block.end) return;
  int first = first_past(blocks, block.begin), end = first;
  for (; end < blocks->count && blocks->list[end].begin < block.end; end++) {
    Block *other = &blocks->list[end];
    other->freed |= other->kind == BLOCK_ALLOCATED && !other->joined &&
                    MIN(other->end, block.end) - MAX(other->begin, block.begin) > HEADER_BYTES;
  }
  Block pieces[3];
  int count = 0;
  if (first && continues(&blocks->list[first - 1], &block)) first--;
  Block *before =
      first < end && blocks->list[first].begin < block.begin ? &blocks->list[first] : NULL;
  if (before) {
    pieces[count] = *before;
    pieces[count++].end = MIN(before->end, block.begin);
  }
  if (before && continues(pieces, &block)) {
    pieces->end = block.end;
    pieces->joined = true;
  } else {
    pieces[count++] = block;
  }
  if (first < end && blocks->list[end - 1].end > block.end)
    pieces[count++] = part_of(&blocks->list[end - 1], block.end, blocks->list[end - 1].end);
  int limit = block.end - block.begin < SMALL_BYTES ? MOST_SMALL_BLOCKS : MOST_BLOCKS;
  if (count > end - first && blocks->count >= limit) return;
  if (before) before->touched = NULL; // its piece has that now
  splice(blocks, first, end - first, pieces, count);
}

uint64_t blocks_fill(Blocks *blocks, Block block) {
  uint64_t filled = 0;
  for (uint64_t at = block.begin; at < block.end;) {
    int next = first_past(blocks, at);
    uint64_t gap_end = next < blocks->count ? MIN(blocks->list[next].begin, block.end) : block.end,
             resume = next < blocks->count ? blocks->list[next].end : block.end;
    if (at < gap_end) {
      blocks_put(blocks, part_of(&block, at, gap_end));
      filled += gap_end - at;
    }
    at = resume;
  }
  return filled;
}

bool block_touch(Block *block, uint64_t address, double seconds) {
  uint64_t index = (address >> HUGE_PAGE_BITS) - (block->begin >> HUGE_PAGE_BITS);
  if (block->old || index >= MOST_HUGE_PAGES) return false;
  if ((int)index >= block->touched_count) {
    int count = (int)(index + index / 2 + 1);
    block->touched = reallocate(block->touched, count, sizeof(float));
    while (block->touched_count < count) block->touched[block->touched_count++] = 0;
  }
  float *first = &block->touched[index];
  if (*first == 0) *first = (float)seconds;
  return seconds < *first + filling_seconds;
}
