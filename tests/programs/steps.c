// OpenMP steps, each with a serial part and a parallel one.
//
//   steps COUNT SERIAL_MS FIRST_THREADS_MS OTHER_THREADS_MS [moving|single]
#include "tests/programs/truth.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  double began = seconds_on(CLOCK_MONOTONIC), serial = 0, parallel[256] = {0};
  const char *way = argc > 5 ? argv[5] : "";
  for (long step = 0; step < strtol(argv[1], NULL, 10); step++) {
    if (!*way) serial += burn(1e-3 * strtod(argv[2], NULL)); // line: serial
#pragma omp parallel
    {
      int me = omp_get_thread_num(), turn = (int)step % omp_get_num_threads(),
          first = strcmp(way, "moving") ? 0 : turn;
      if (!strcmp(way, "single") && me == turn) serial += burn(1e-3 * strtod(argv[2], NULL));
#pragma omp barrier

      parallel[me] += burn(1e-3 * strtod(argv[me == first ? 3 : 4], NULL));
    }
  }
  print_truth(seconds_on(CLOCK_MONOTONIC) - began, serial, parallel, omp_get_max_threads());
}
