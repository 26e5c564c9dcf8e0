#include "engine/runtime/loop.h"

#include <stdlib.h>

enum { HALF_WORD = 32 };

// Passes use the two counters in turn, so each can clear the next one's without another barrier.
typedef struct {
  alignas(CACHE_LINE) _Atomic uint64_t taken[2];
} Counter;

typedef struct {
  Counter block; // steal: chunks taken from the front, and (high half) from the back
  alignas(CACHE_LINE) int pass;
} Member;

struct Loop {
  Counter shared; // dynamic and guided: indices taken
  LoopShape shape;
  Member *members;
};

Loop *loop_create(LoopShape shape) {
  Loop *loop = allocate(1, sizeof *loop);
  loop->shape = shape;
  loop->members = allocate(shape.members, sizeof(Member));
  return loop;
}

void loop_free(Loop *loop) {
  if (loop) free(loop->members);
  free(loop);
}

static int64_t chunk_for(const LoopShape *shape, int64_t count) {
  int64_t block = divide_up(MAX(count, 1), shape->members);
  if (shape->chunk == CHUNK_BLOCK) return round_up(block, shape->unit);
  if (shape->chunk == CHUNK_AUTO) return round_up(loop_chunk(CHUNK_AUTO, block), shape->unit);
  return MAX(shape->chunk, block >> (HALF_WORD - 2)); // a block's chunks are counted in half a word
}

Cursor loop_begin(Loop *loop, const Worker *worker, int member, int64_t count) {
  Cursor cursor = {.loop = loop, .cancel = worker->cancel, .member = member, .count = count};
  if (loop->shape.schedule != SCHEDULE_STATIC || loop->shape.chunk != CHUNK_BLOCK)
    cursor.chunk = chunk_for(&loop->shape, count);
  if (loop->shape.schedule == SCHEDULE_STATIC) return cursor;
  cursor.victim = member;
  cursor.height = -1;
  cursor.near = cursor.nearer = (Range){member, member + 1};
  Member *own = &loop->members[member];
  cursor.pass = own->pass ^= 1;
  atomic_store_explicit(&own->block.taken[!cursor.pass], 0, memory_order_relaxed);
  if (!member) atomic_store_explicit(&loop->shared.taken[!cursor.pass], 0, memory_order_relaxed);
  return cursor;
}

static Range chunk_at(const Cursor *cursor, int64_t begin, int64_t length) {
  return (Range){begin, MIN(begin + length, cursor->count)};
}

static Range claim_static(Cursor *cursor) {
  const LoopShape *shape = &cursor->loop->shape;
  int64_t turn = cursor->turn++;
  if (cursor->chunk)
    return chunk_at(cursor, (turn * shape->members + cursor->member) * cursor->chunk,
                    cursor->chunk);
  return turn ? (Range){0} : range_part(cursor->count, shape->unit, cursor->member, shape->members);
}

static Range claim_dynamic(Cursor *cursor) {
  _Atomic uint64_t *taken = &cursor->loop->shared.taken[cursor->pass];
  return chunk_at(cursor, (int64_t)atomic_fetch_add(taken, (uint64_t)cursor->chunk), cursor->chunk);
}

static Range claim_guided(Cursor *cursor) {
  const LoopShape *shape = &cursor->loop->shape;
  _Atomic uint64_t *taken = &cursor->loop->shared.taken[cursor->pass];
  for (uint64_t begin = *taken;;) {
    int64_t share = round_up((cursor->count - (int64_t)begin) / 2 / shape->members, shape->unit);
    Range range = chunk_at(cursor, (int64_t)begin, MAX(share, cursor->chunk));
    if (atomic_compare_exchange_weak(taken, &begin, (uint64_t)range.end)) return range;
  }
}

// Each thief goes round its neighbours from its own place, so that thieves spread out. It crosses a
// border only when nothing is left within. False when it has been everywhere.
static bool next_victim(Cursor *cursor) {
  const LoopShape *shape = &cursor->loop->shape;
  for (;;) {
    if (++cursor->victim == cursor->near.end) cursor->victim = (int)cursor->near.begin;
    if (cursor->victim != cursor->nearer.begin) return true;
    if (range_length(cursor->near) == shape->members) return false;
    cursor->nearer = cursor->near;
    cursor->near = borders_around(shape->borders, (Range){0, shape->members}, cursor->member,
                                  ++cursor->height);
    cursor->victim = (int)cursor->nearer.end - 1;
  }
}

// The owner of a block works from its front and thieves from its back, so they rarely meet.
static Range claim_stealing(Cursor *cursor) {
  const LoopShape *shape = &cursor->loop->shape;
  while (cursor->victim >= 0) {
    bool own = cursor->victim == cursor->member;
    Range block = range_part(cursor->count, shape->unit, cursor->victim, shape->members);
    int64_t chunks = divide_up(range_length(block), cursor->chunk);
    _Atomic uint64_t *taken = &cursor->loop->members[cursor->victim].block.taken[cursor->pass];
    for (uint64_t seen = *taken;;) {
      int64_t front = (uint32_t)seen, back = (int64_t)(seen >> HALF_WORD);
      if (front + back >= chunks) break;
      if (!atomic_compare_exchange_weak(taken, &seen,
                                        seen + ((uint64_t)1 << (own ? 0 : HALF_WORD))))
        continue;
      int64_t begin = block.begin + (own ? front : chunks - 1 - back) * cursor->chunk;
      return (Range){begin, MIN(begin + cursor->chunk, block.end)};
    }
    if (!next_victim(cursor)) cursor->victim = -1;
  }
  return (Range){0};
}

bool loop_next(Cursor *cursor, Range *range) {
  static Range (*const claim[])(Cursor *) = {
      [SCHEDULE_STATIC] = claim_static,
      [SCHEDULE_DYNAMIC] = claim_dynamic,
      [SCHEDULE_GUIDED] = claim_guided,
      [SCHEDULE_STEAL] = claim_stealing,
  };
  const LoopShape *shape = &cursor->loop->shape;
  if (atomic_load_explicit(cursor->cancel, memory_order_relaxed)) return false;
  if (range_length(cursor->held) <= 0) cursor->held = claim[shape->schedule](cursor);
  int64_t length = range_length(cursor->held);
  if (length <= 0) return false;
  // Equal pieces, so that the last is not a sliver.
  if (length > shape->longest)
    length = MIN(round_up(divide_up(length, divide_up(length, shape->longest)), shape->unit),
                 shape->longest);
  *range = (Range){cursor->held.begin, cursor->held.begin + length};
  cursor->held.begin = range->end;
  return true;
}
