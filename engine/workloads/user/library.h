// Loads a shared library such that it depends on no other build of itself.
#pragma once

#include "engine/base/text.h"

// Whether the open file is one, or is named like one. Anything else is for the compiler.
bool is_library(const char *path, int file);
// From its bytes, which are changed. `original` is its file, or NULL if it has none.
void *library_load(char *bytes, size_t size, const char *original, Error *error);
