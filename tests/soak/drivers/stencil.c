// Sweeps of a stencil with OpenMP, in step with the other ranks if built WITH_MPI. Prints a line
// for each piece of work.
#include <stdio.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { CELLS = 1 << 17, SWEEPS = 10 };

static double grids[2][CELLS];

static void sweep(const double *from, double *to) {
#pragma omp parallel for
  for (int i = 1; i < CELLS - 1; i++) to[i] = 1 + (from[i - 1] + from[i + 1]) / (2 + from[i]);
}

int main(void) {
#ifdef WITH_MPI
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
#endif
  do {
    for (int i = 0; i < SWEEPS; i++) sweep(grids[i % 2], grids[1 - i % 2]);
#ifdef WITH_MPI
    MPI_Allreduce(MPI_IN_PLACE, &grids[0][1], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
#endif
  } while (puts(grids[0][1] > 0 ? "." : "?") >= 0 && !fflush(stdout));
  return 1;
}
