// A kernel for numawhy: the STREAM triad, a = b + 3 c. Save it, and put your own loop in its place.
//
//   numawhy kernel --kernel triad.c        the explorer; it rebuilds whenever you save the file
//   numawhy run kernel --kernel triad.c    one measurement, without a screen
//
// numawhy allocates the arrays and starts the threads. Do neither yourself, and use no OpenMP.
#include <numawhy/kernel.h>

// First values for the elements from `begin` up to, but without, `end`. The thread that writes a
// page first decides which NUMA node holds it, and --touch chooses that thread.
static void fill(void *const *array, int64_t begin, int64_t end) {
  double *a = array[0], *b = array[1], *c = array[2];
  for (int64_t i = begin; i < end; i++) {
    a[i] = 0;
    b[i] = (double)(i % 1000);
    c[i] = 2;
  }
}

// The loop that is timed. Many threads run it at once, each on its own range.
static void step(void *const *array, int64_t begin, int64_t end) {
  double *restrict a = array[0];
  const double *restrict b = array[1], *restrict c = array[2];
  for (int64_t i = begin; i < end; i++) a[i] = b[i] + 3 * c[i];
}

// Is the result right, after so many steps? If not, numawhy shows no rate. This one is optional.
static bool check(void *const *array, int64_t count, int64_t steps) {
  const double *a = array[0];
  (void)steps; // a loop such as a += b would need it
  for (int64_t i = 0; i < count; i++)
    if (a[i] != (double)(i % 1000) + 6) return false;
  return true;
}

const NumawhyKernel numawhy_kernel = {
    .abi = 1,
    .name = "triad",
    // Up to 16 arrays, each with a name and the bytes of one element.
    .arrays = {{"a", sizeof(double)}, {"b", sizeof(double)}, {"c", sizeof(double)}},
    // What a step counts for each element. GB/s and GFLOP/s are worked out from these.
    .bytes = 24, // b and c are read, and a is written
    .flops = 2,  // one multiplication, and one addition
    .fill = fill,
    .step = step,
    .check = check,
};
