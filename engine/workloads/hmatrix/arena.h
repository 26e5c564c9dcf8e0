// Storage that gives its pages back as its contents are taken away. A matrix can then move to new
// pages without ever being held twice.
#pragma once

#include "engine/runtime/region.h"

enum { ARENA_PAGE = 2 * MIB }; // so much is returned to the kernel at a time

typedef struct Arena {
  Region *region;
  _Atomic int32_t *held; // bytes in each huge page's worth
  struct Arena *next;
} Arena;

// Takes over the region, and puts the arena at the head of a list that threads may share.
Arena *arena_add(Arena *_Atomic *list, Region *region);
// Frees the arenas that hold nothing, or all of them.
void arenas_free(Arena *_Atomic *list, bool all);

void arena_put(Arena *arena, const char *data, int64_t bytes);
// Nothing may be put in an arena once things are being taken from it.
void arena_take(Arena *arena, const char *data, int64_t bytes);
