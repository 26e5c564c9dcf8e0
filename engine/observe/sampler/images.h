// Where one process has the files that it runs.
#pragma once

#include "engine/observe/sampler/binaries.h"

// A file in memory, with its static variables.
typedef struct {
  uint64_t begin, end;
  Binary *binary;
} Image;

// It begins as zeros.
typedef struct {
  Image *list; // by address
  int count;
} Images;

// In place of those that it overlaps. False if it is there already.
bool images_add(Images *images, Image image);
// 0 if the address is in none.
Code images_code(const Images *images, uint64_t address);
