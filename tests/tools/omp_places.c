// Prints the CPU of each OpenMP thread, in the order of the threads.
#include <omp.h>
#include <sched.h>
#include <stdio.h>

int main(void) {
#pragma omp parallel for ordered schedule(static, 1)
  for (int thread = 0; thread < omp_get_max_threads(); thread++) {
#pragma omp ordered
    printf("%s%d", thread ? " " : "", sched_getcpu());
  }
  return 0;
}
