// Two threads are started anew for each step, with every signal blocked. The main thread does only
// the serial part, and a helper sleeps.
//
//   pthreads COUNT SERIAL_MS FIRST_THREADS_MS OTHER_THREADS_MS
#include "tests/programs/truth.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static double wanted[2], parallel[2];

static void *work(void *total) {
  *(double *)total += burn(wanted[(double *)total - parallel]);
  return NULL;
}

static void *help(void *unused) {
  while (!usleep(20000)) continue;
  return unused;
}

int main(int argc, char **argv) {
  double began = seconds_on(CLOCK_MONOTONIC), serial = 0;
  pthread_t threads[2], helper;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  pthread_create(&helper, NULL, help, NULL);
  for (int i = 0; i < 2; i++) wanted[i] = 1e-3 * strtod(argv[argc - 2 + i], NULL);
  for (long step = 0; step < strtol(argv[1], NULL, 10); step++) {
    serial += burn(1e-3 * strtod(argv[2], NULL));
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, &parallel[i]);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  }
  print_truth(seconds_on(CLOCK_MONOTONIC) - began, serial, parallel, 2);
}
