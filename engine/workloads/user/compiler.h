// From the user's source file to a shared library.
#pragma once

#include "engine/base/basics.h"

#include <stdatomic.h>

typedef struct {
  const char *source, *flags;
  const atomic_bool *cancel;

  const char *command;  // $CC and the flags. It is interned
  const char *messages; // what the compiler has printed, or NULL. It is interned too
} Compilation;

// Returns the bytes of the library, which the caller frees, or NULL. It leaves no file behind.
char *compile(Compilation *compilation, size_t *size, Error *error);

enum { LIBRARY_LIMIT = GIB };
