// A real OpenMP job. With arguments it is a driver instead, which runs them as a command.
// With WANDER in its environment, each thread moves about within its mask, as a kernel may move it.
#include "tests/tools/ready.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void work_for(double seconds) {
  for (double end = omp_get_wtime() + seconds; omp_get_wtime() < end;) continue;
}

// From one end of the mask to the other, which ends up as it was.
static void wander(int step) {
  cpu_set_t mask, one;
  sched_getaffinity(0, sizeof mask, &mask);
  size_t cpu = step % 2 ? CPU_SETSIZE - 1 : 0;
  while (!CPU_ISSET(cpu, &mask)) cpu = step % 2 ? cpu - 1 : cpu + 1;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof one, &one);
  sched_setaffinity(0, sizeof mask, &mask);
}

int main(int argc, char **argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (argc > 1 && omp_get_max_threads() > 0) {
#pragma omp parallel num_threads(1)
    usleep(1); // a runtime that binds lazily has bound this thread by now
    if (fork()) return wait(NULL) < 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[1], argv + 1);
    return 127;
  }
#pragma omp parallel
  {
#pragma omp barrier
#pragma omp master
    say_ready();
    for (int step = 0; step < 1200; step++) {
      if (getenv("WANDER")) wander(step);
      work_for(0.3);
    }
  }
  return 0;
}
