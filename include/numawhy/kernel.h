// Your own loop, for numawhy to run on its threads and pages:
//
//   numawhy kernel --template > mine.c
//   numawhy kernel --kernel mine.c
//
// numawhy allocates the arrays. They all have the same number of elements, which --size sets. It
// cuts that number into ranges, and hands those to its threads. Members are only ever added at the
// end, so a kernel that works today keeps working.
#ifndef NUMAWHY_KERNEL_H
#define NUMAWHY_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMAWHY_ABI = 1, NUMAWHY_MOST_ARRAYS = 16 };

typedef struct {
  const char *name; // up to 31 bytes
  size_t bytes;     // of one element
} NumawhyArray;

// `array[n]` is the start of the nth array. It is aligned to 64 bytes, and begins as zeros.
typedef struct {
  int abi;          // 1
  const char *name; // up to 31 bytes
  NumawhyArray arrays[NUMAWHY_MOST_ARRAYS];
  double bytes, flops; // that one step counts for each element. `flops` may be 0

  // Gives the elements from `begin` up to, but without, `end` their first values. This is their
  // first touch. Several threads call it at once, each for its own ranges.
  void (*fill)(void *const *array, int64_t begin, int64_t end);
  // The loop that is timed, called in the same way. A step covers every element once, and all
  // threads finish it before the next begins.
  void (*step)(void *const *array, int64_t begin, int64_t end);
  // Whether all `count` elements are right, after so many steps since the fill. One thread calls
  // it, between steps. It may be left out; the rate is then marked as unchecked.
  bool (*check)(void *const *array, int64_t count, int64_t steps);

  // The flops are in single precision, which has twice the peak. That is assumed anyway if no
  // array's element has a multiple of 8 bytes.
  bool single_precision;
} NumawhyKernel;

// Define this in your file.
__attribute__((visibility("default"))) extern const NumawhyKernel numawhy_kernel;

#ifdef __cplusplus
}
#endif

#endif
