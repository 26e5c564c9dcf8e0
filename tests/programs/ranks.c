// The steps of steps.c, on MPI ranks.
//
//   ranks COUNT SERIAL_MS FIRST_RANKS_MS OTHER_RANKS_MS
#include "tests/programs/truth.h"

#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) static double write_results(double seconds) {
  double began = seconds_on(CLOCK_THREAD_CPUTIME_ID), spent = 0;
  for (volatile long count = 0; spent < seconds; count++)
    if (count % 100000 == 0) spent = seconds_on(CLOCK_THREAD_CPUTIME_ID) - began;
  return spent;
}

int main(int argc, char **argv) {
  double began = seconds_on(CLOCK_MONOTONIC), serial = 0, own = 0, parallel[256] = {0};
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (long step = 0; step < strtol(argv[1], NULL, 10); step++) {
    if (!rank) serial += write_results(1e-3 * strtod(argv[2], NULL));
    MPI_Barrier(MPI_COMM_WORLD);
    own += burn(1e-3 * strtod(argv[rank ? 4 : 3], NULL));
    MPI_Allgather(&own, 1, MPI_DOUBLE, parallel, 1, MPI_DOUBLE, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  if (!rank) print_truth(seconds_on(CLOCK_MONOTONIC) - began, serial, parallel, ranks);
}
