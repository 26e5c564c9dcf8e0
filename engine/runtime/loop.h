// Hands the indices of a parallel loop to its members, each index exactly once.
//
//   Cursor cursor = loop_begin(loop, worker, member, count);
//   for (Range range; loop_next(&cursor, &range);) ...
//
// Every member takes part in every pass, and a barrier must lie between one pass and the next.
#pragma once

#include "engine/plan/plan.h"
#include "engine/runtime/worker.h"

typedef struct {
  Schedule schedule;
  int members;
  int64_t chunk;   // a count, CHUNK_AUTO or CHUNK_BLOCK
  int64_t unit;    // blocks and automatic chunks are multiples of it
  int64_t longest; // ranges are handed over in pieces of this, so that a cancellation is noticed
  const Border *borders; // between the members, so that they steal from near ones first; or NULL
} LoopShape;

typedef struct Loop Loop;

typedef struct {
  Loop *loop;
  const atomic_bool *cancel;
  int member, pass;
  int64_t count, chunk;
  int64_t turn; // static: chunks taken
  // steal: the member that it takes from, among those within borders of some height
  int victim, height;
  Range near, nearer;
  Range held;
} Cursor;

Loop *loop_create(LoopShape shape);
void loop_free(Loop *loop);
Cursor loop_begin(Loop *loop, const Worker *worker, int member, int64_t count);
// False when nothing is left, or the job is cancelled.
bool loop_next(Cursor *cursor, Range *range);
