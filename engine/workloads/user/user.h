// The user's own loop, which include/numawhy/kernel.h describes.
#pragma once

#include "engine/workloads/common/executor.h"

#include <numawhy/kernel.h>

#define KNOB_KERNEL knob_named("kernel")
#define KNOB_CFLAGS knob_named("cflags")

#ifdef __x86_64__
#define DEFAULT_CFLAGS "-O3 -march=native"
#else
#define DEFAULT_CFLAGS "-O3 -mcpu=native"
#endif

// The places in the user's code, for the last words after a crash.
typedef enum { IN_FILL, IN_STEP, IN_CHECK, IN_LOADING, PLACE_COUNT } Place;

// One build of a file. It stays loaded and unchanged, so any thread may use it at any time.
typedef struct Build {
  const char *path, *cflags; // as the knobs have them
  int64_t rebuilds;
  const char *compiler; // with its flags; NULL for a library that came ready
  const char *messages; // of the compiler, or NULL
  NumawhyKernel kernel; // which has been checked
  int array_count;
  Text places[PLACE_COUNT];
  const struct Build *earlier;
} Build;

// NULL unless it has been built.
const Build *build_find(const Settings *settings);
// As an executor's `build`.
bool build_kernel(const Settings *settings, const atomic_bool *cancel, const char **messages,
                  Error *error);

typedef struct {
  const char *name, *compiler; // NULL until it is built
  double bytes, flops, element_bytes;
} KernelFacts;

extern const Executor kernel_executor;
extern const struct Reasons kernel_reasons;
