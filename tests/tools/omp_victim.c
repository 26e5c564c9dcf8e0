// A real OpenMP job. With arguments it is a driver instead, which runs them as a command.
// At SIGUSR1 a thread moves within its mask, as a kernel may move it.
#include "tests/tools/ready.h"

#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// To the farther end of the mask, which ends up as it was.
static void wander(void) {
  cpu_set_t mask, one;
  sched_getaffinity(0, sizeof mask, &mask);
  size_t low = 0, high = CPU_SETSIZE - 1;
  while (!CPU_ISSET(low, &mask)) low++;
  while (!CPU_ISSET(high, &mask)) high--;
  CPU_ZERO(&one);
  CPU_SET(2 * (size_t)sched_getcpu() > low + high ? low : high, &one);
  sched_setaffinity(0, sizeof one, &one);
  sched_setaffinity(0, sizeof mask, &mask);
}

static atomic_bool asked_to_wander;

static void on_signal(int number) { asked_to_wander = number; }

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
  signal(SIGUSR1, on_signal);
#pragma omp parallel
  {
#pragma omp barrier
#pragma omp master
    say_ready();
    for (double end = omp_get_wtime() + 600; omp_get_wtime() < end;)
      if (asked_to_wander && atomic_exchange(&asked_to_wander, false)) wander();
  }
  return 0;
}
