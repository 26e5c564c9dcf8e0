// OpenMP steps, each with a serial part and a parallel one.
//
//   steps COUNT SERIAL_MS FIRST_THREADS_MS OTHER_THREADS_MS [moving]
#include "tests/programs/truth.h"

#include <omp.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  double began = seconds_on(CLOCK_MONOTONIC), serial = 0, parallel[256] = {0};
  for (long step = 0; step < strtol(argv[1], NULL, 10); step++) {
    serial += burn(1e-3 * strtod(argv[2], NULL)); // line: serial
#pragma omp parallel
    {
      int me = omp_get_thread_num(), first = argc > 5 ? (int)step % omp_get_num_threads() : 0;
      parallel[me] += burn(1e-3 * strtod(argv[me == first ? 3 : 4], NULL));
    }
  }
  print_truth(seconds_on(CLOCK_MONOTONIC) - began, serial, parallel, omp_get_max_threads());
}
