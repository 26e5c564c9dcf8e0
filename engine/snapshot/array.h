// An array as a picture: where its parts lie, and who works on them.
#pragma once

#include "engine/base/basics.h"

enum { STRIP_CELLS = 256, LONGEST_ARRAY_NAME = 31 };
enum { EVERY_THREAD = -2 }; // in a strip of threads

typedef struct {
  char name[LONGEST_ARRAY_NAME + 1];
  double bytes;
  double huge_share;
  int16_t node[STRIP_CELLS], thread[STRIP_CELLS]; // along the array; -1 where unknown
} ArrayView;
