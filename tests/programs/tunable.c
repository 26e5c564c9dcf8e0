// Programs with a fixed amount of work, whose best setting is known.
//
//   tunable WAY MILLIONS [-t THREADS]
//
//   compute   its threads divide the work, so more are faster
//   contend   they all add to one counter, so one is fastest
//   option    as compute, but it has one thread unless -t says otherwise
//   stdin     as compute, times the number that it reads; without one it does nothing
//   steady    one thread, whatever it is told
//   places    as compute; then each thread prints "cpus RANK THREAD LIST", and then its policy
//   sweep     so many sweeps over an array that one thread has filled, or until a file "stop" comes
//
// With TUNABLE_AT_ONCE in the environment there is no work.
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PARTS = 48 };

static double compute(long count) {
  double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
  for (int part = 0; part < PARTS; part++) {
    double x = part;
    for (long i = 0; i < count / PARTS; i++) x = x * 0.999 + 0.5;
    sum += x;
  }
  return sum;
}

static double contend(long count) {
  static long counter;
#pragma omp parallel for schedule(static)
  for (long i = 0; i < count; i++) {
    long seen = __atomic_load_n(&counter, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&counter, &seen, seen + 1, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
      continue;
  }
  return (double)counter;
}

static void print_line_of(const char *path, const char *holding, const char *label) {
  FILE *file = fopen(path, "r");
  char line[512];
  while (file && fgets(line, sizeof line, file))
    if (strstr(line, holding)) printf("%s %s", label, line + strcspn(line, " \t") + 1);
  if (file) fclose(file);
}

static void print_places(void) {
  const char *rank = getenv("OMPI_COMM_WORLD_RANK");
  if (!rank) rank = getenv("SLURM_PROCID");
#pragma omp parallel for ordered schedule(static, 1)
  for (int thread = 0; thread < omp_get_max_threads(); thread++) {
    char label[64];
    snprintf(label, sizeof label, "cpus %s %d", rank ? rank : "0", thread);
#pragma omp ordered
    print_line_of("/proc/thread-self/status", "Cpus_allowed_list", label);
  }
  print_line_of("/proc/self/numa_maps", " stack", "policy");
}

// A number that is lost or changed on the way stays wrong.
static double sweep(long steps) {
  enum { COUNT = 12 << 20 };
  unsigned long *numbers = malloc(COUNT * sizeof *numbers), factor = 1, addend = 0, wrong = 0;
  for (long i = 0; i < COUNT; i++) numbers[i] = (unsigned long)i;
  for (long step = 0; step < steps && access("stop", F_OK); step++) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < COUNT; i++) numbers[i] = 3 * numbers[i] + 1;
    factor *= 3;
    addend = 3 * addend + 1;
    printf("step %ld\n", step);
  }
  for (long i = 0; i < COUNT; i++) wrong += numbers[i] != factor * (unsigned long)i + addend;
  printf("%lu numbers are wrong\n", wrong);
  free(numbers);
  return 0;
}

int main(int argc, char **argv) {
  const char *way = argv[1];
  double amount = strtod(argv[2], NULL), began = omp_get_wtime();
  if (!strcmp(way, "option") || !strcmp(way, "steady"))
    omp_set_num_threads(argc > 4 ? (int)strtol(argv[4], NULL, 10) : 1);
  char line[64];
  if (!strcmp(way, "stdin")) amount *= fgets(line, sizeof line, stdin) ? strtod(line, NULL) : 0;
  if (getenv("TUNABLE_AT_ONCE")) amount = 0;
  long count = (long)(1e6 * amount);
  double result = !strcmp(way, "sweep")     ? sweep((long)amount)
                  : !strcmp(way, "contend") ? contend(count)
                                            : compute(count);
  if (!strcmp(way, "places")) print_places();
  printf("result %.0f\nrate %.1f\n", result, amount / (omp_get_wtime() - began));
  return 0;
}
