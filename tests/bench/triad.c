// The loop of examples/triad.c as a plain OpenMP program. Prints the median GB/s.
//
//   OMP_NUM_THREADS=2 OMP_PROC_BIND=spread bench_triad ELEMENTS SECONDS
#include "engine/base/series.h"
#include "engine/runtime/region.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { TIMINGS = 9 };

// On huge pages and staggered, as numawhy lays out its own.
static double *make_array(int64_t count, int nth) {
  Error error;
  Region *region = region_map(count * (int64_t)sizeof(double) + array_lead(nth), true, &error);
  if (!region) errx(2, "%s", error.text);
  return (double *)(region->data + array_lead(nth));
}

static void step(int64_t count, double *restrict a, const double *restrict b,
                 const double *restrict c) {
#pragma omp parallel for simd schedule(simd : static)
  for (int64_t i = 0; i < count; i++) a[i] = b[i] + 3 * c[i];
}

int main(int argc, char **argv) {
  if (argc != 3) errx(2, "usage: bench_triad ELEMENTS SECONDS");
  int64_t count = strtoll(argv[1], NULL, 10);
  double *a = make_array(count, 0), *b = make_array(count, 1), *c = make_array(count, 2),
         gbs[TIMINGS];
#pragma omp parallel for schedule(static)
  for (int64_t i = 0; i < count; i++) {
    a[i] = 0;
    b[i] = (double)(i % 1000);
    c[i] = 2;
  }
  step(count, a, b, c);
  for (int timing = 0, repeats = (int)divide_up(MIB, count); timing < TIMINGS; timing++) {
    double began = clock_now(), steps = 0, end = began + strtod(argv[2], NULL) / TIMINGS;
    for (; clock_now() < end; steps += repeats)
      for (int i = 0; i < repeats; i++) step(count, a, b, c);
    gbs[timing] = 24 * (double)count * steps / (clock_now() - began) / 1e9;
  }
  if (a[count - 1] != b[count - 1] + 6) errx(1, "the result is wrong");
  printf("%g\n", summarise(gbs, TIMINGS).median);
  return 0;
}
