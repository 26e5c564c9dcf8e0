// How a team is arranged for the five loops: which threads share what.
#pragma once

#include "engine/workloads/gemm/five_loops.h"

// The threads that share one packed block of A. Together they are one member of the IC loop.
typedef struct {
  alignas(CACHE_LINE) Barrier *barrier;
  int members;
  Region *packed;
  Cursor cursor;
  Range rows;      // of the block in hand; empty when there are no more
  Range next_rows; // of the block that will probably follow, within this panel
} BlockGroup;

// The threads that share one packed panel of B.
typedef struct {
  Barrier *barrier;
  int members;
  Region *packed;
  Loop *ic_loop;
} PanelGroup;

typedef struct {
  GemmPart part;
  PanelGroup *panel;
  BlockGroup *block;
  int panel_member, block_member;
  Loop *jr_loop; // shared with those that have its block and its IR way
  char *c;       // the real one, or its PC way's partial sum
} Assignment;

struct FiveLoops {
  GemmPlan plan;
  const Kernels *kernels;
  Type type;
  int word, threads;
  int64_t mr, nr;
  Region *a, *b, *c, *partial_sums;
  // Each is at the position of its first member.
  PanelGroup *panels;
  BlockGroup *blocks;
  Loop **jr_loops;
  Assignment *assignments; // by position
  _Atomic int16_t *owners;
};
