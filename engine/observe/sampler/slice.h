// Stretches of a program's memory, each with the NUMA node on which it belongs.
#pragma once

#include "engine/base/basics.h"

enum { EVERY_NODE = -1 };

typedef struct {
  int pid;
  int node; // or EVERY_NODE, in turn
  uint64_t begin, end;
} Slice;

// It begins as zeros. Its owner frees the list.
typedef struct {
  int64_t count;
  Slice *list;
} Slices;

// It joins the last one, if it continues that.
void slices_add(Slices *slices, Slice slice);
