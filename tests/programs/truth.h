// Work of a known length, and the truth about it in POP's terms, which is printed as JSON.
#pragma once

#include <stdio.h>
#include <time.h>

static inline double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// One function for serial and parallel work alike. Returns the CPU time that it took.
__attribute__((noinline, unused)) static double burn(double seconds) {
  double began = seconds_on(CLOCK_THREAD_CPUTIME_ID), x = 1, spent = 0;
  while (spent < seconds) {
    for (int i = 0; i < 100000; i++) x = x * 0.999 + 0.5; // line: burn
    spent = seconds_on(CLOCK_THREAD_CPUTIME_ID) - began + (x < 0);
  }
  return spent;
}

static inline void print_truth(double wall, double serial, const double *parallel, int threads) {
  double sum = 0, most = 0;
  for (int i = 0; i < threads; i++) {
    sum += parallel[i];
    most = parallel[i] > most ? parallel[i] : most;
  }
  printf("{\"wall\": %f, \"serial\": %f, \"work\": %f, \"balance\": %f}\n", wall, serial,
         (serial + sum) / threads, sum / threads / most);
}
