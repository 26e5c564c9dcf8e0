// Ways of using memory. Each runs for so many seconds of every thread's CPU time.
//
//   memory WAY SECONDS [MIB]
#include "tests/programs/truth.h"

#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { STATIC_COUNT = 1 << 21, LINE = 8 };

static const char *way;
static double seconds;
static long count;
static double table[STATIC_COUNT]; // line: table
static _Alignas(64) volatile long counters[256 * LINE];

static bool is(const char *name) { return !strcmp(way, name); }

static bool goes_on(void) {
  static double began;
  double now = seconds_on(CLOCK_PROCESS_CPUTIME_ID) / omp_get_max_threads();
  if (began == 0) began = now;
  return now < began + seconds;
}

__attribute__((noinline)) static void *checked_malloc(size_t bytes) {
  // An emulator runs one CPU at a time, so the sampler may not have read the last fill's faults.
  if (getenv("PAUSE_BEFORE_MALLOC")) nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
  void *block = malloc(bytes);
  if (!block) abort();
  return block;
}

// Each array is filled before the next is allocated, and all come from one helper.
static void triad(void) {
  double *a = checked_malloc((size_t)count * sizeof *a); // line: a
#pragma omp parallel for schedule(static)
  for (long i = 0; i < count; i++) a[i] = 1;
  double *b = checked_malloc((size_t)count * sizeof *b);                           // line: b
  if (is("memset")) memset(b, 1, (size_t)count * sizeof *b);                       // line: memset
  for (long i = 0, end = is("serial") ? count : 0; i < end; i++) b[i] = (double)i; // line: fill
#pragma omp parallel for schedule(static)
  for (long i = 0; i < (is("parallel") ? count : 0); i++) b[i] = 2;
  double *c = checked_malloc((size_t)count * sizeof *c);
#pragma omp parallel for schedule(static)
  for (long i = 0; i < count; i++) c[i] = 3;
  while (goes_on()) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < count; i++) a[i] = b[i] + 0.5 * c[i]; // line: triad
  }
  printf("%g\n", a[1]);
  free(a), free(b), free(c);
}

// One thread fills a table, and all read it at random.
static void chase(void) {
  long *next = checked_malloc((size_t)count * sizeof *next), sum = 0;
  for (long i = 0; i < count; i++) next[i] = (i * 1103515245 + 12345) & (count - 1);
  for (long round = 0; goes_on(); round++) {
#pragma omp parallel reduction(+ : sum)
    {
      long at = (round * 7919 + omp_get_thread_num()) & (count - 1);
      for (int hop = 0; hop < 200000; hop++) at = next[at];
      sum += at;
    }
  }
  printf("%d\n", sum != 0);
  free(next);
}

// One thread allocates many short rows, and so touches their pages before any thread fills them.
static void rows(void) {
  enum { LENGTH = 200 };
  long height = count / LENGTH;
  double **row = checked_malloc((size_t)height * sizeof *row);
  for (long i = 0; i < height; i++) row[i] = malloc(LENGTH * sizeof **row); // line: row
  while (goes_on()) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < height; i++)
      for (long j = 0; j < LENGTH; j++) row[i][j] = (double)j;
  }
  for (long i = 0; i < height; i++) free(row[i]);
  free(row);
}

static void static_array(void) {
  for (long i = 0; i < STATIC_COUNT; i++) table[i] = (double)i;
  while (goes_on()) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < STATIC_COUNT; i++) table[i] = 0.5 * table[i] + 1;
  }
}

static void count_up(void) {
  long stride = is("padded") ? LINE : is("one-counter") ? 0 : 1;
  while (goes_on()) {
#pragma omp parallel
    {
      volatile long *mine = &counters[omp_get_thread_num() * stride];
      for (int i = 0; i < 2000000; i++)
        __atomic_fetch_add(mine, 1, __ATOMIC_RELAXED); // line: count
    }
  }
}

// Temporaries that lie at the top of the heap, so that malloc gives them back after each step.
static void temporaries(void) {
  enum { COUNT = 1 << 18, ARRAYS = 6 };
  double *work[ARRAYS] = {0};
  while (goes_on()) {
    for (int k = 0; k < ARRAYS; k++)
      if (!work[k]) work[k] = malloc(COUNT * sizeof(double)); // line: temporary
#pragma omp parallel for schedule(static)
    for (long i = 0; i < COUNT; i++)
      for (int k = 0; k < ARRAYS; k++) work[k][i] = (double)(i + k);
    for (int k = 0; k < ARRAYS && is("churn"); k++) free(work[k]), work[k] = NULL;
  }
  for (int k = 0; k < ARRAYS; k++) free(work[k]);
}

// Each thread has one of its own, which is too large for that thread's arena.
static void temporaries_apart(void) {
  enum { BYTES = 70 << 20 };
  while (goes_on()) {
#pragma omp parallel
    {
      char *volatile own = checked_malloc(BYTES);
      memset(own, 1, BYTES);
      free(own);
    }
  }
}

int main(int argc, char **argv) {
  way = argv[1];
  seconds = strtod(argv[2], NULL);
  count = (argc > 3 ? strtol(argv[3], NULL, 10) : 64) << 17;
  if (is("serial") || is("parallel") || is("memset")) triad();
  if (is("churn-apart")) temporaries_apart();
  if (is("chase")) chase();
  if (is("rows")) rows();
  if (is("static")) static_array();
  if (is("adjacent") || is("padded") || is("one-counter")) count_up();
  if (is("churn") || is("reuse")) temporaries();
}
