// Storage that gives its pages back as its contents are taken away. A matrix can then move to new
// pages without ever being held twice.
#pragma once

#include "engine/runtime/region.h"

enum { SHELF_PAGE = 2 * MIB }; // so much is returned to the kernel at a time

typedef struct Shelf {
  Region *region;
  _Atomic int32_t *held; // bytes in each huge page's worth
  struct Shelf *next;
} Shelf;

// Takes over the region, and puts the shelf at the head of a list that threads may share.
Shelf *shelf_add(Shelf *_Atomic *list, Region *region);
// Frees the shelves that hold nothing, or all of them.
void shelves_free(Shelf *_Atomic *list, bool all);

void shelf_put(Shelf *shelf, const char *data, int64_t bytes);
// Nothing may be put on a shelf once things are being taken from it.
void shelf_take(Shelf *shelf, const char *data, int64_t bytes);
