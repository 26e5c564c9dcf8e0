// The GB/s at which our team can read memory, with each thread following several streams at once.
// Prints the best over the numbers of streams.
//
//   bench_read BYTES THREADS SECONDS
#include "engine/control/stopwatch.h"
#include "engine/workloads/list.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The CPU's own width: gcc would keep a wider vector in memory, and read at a third of the speed.
#if defined __AVX512F__
enum { VECTOR_BYTES = 64 };
#elif defined __AVX2__
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

typedef uint64_t Vector __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
  Vector parts[CACHE_LINE / VECTOR_BYTES];
} Line;

typedef struct {
  Region *region;
  int streams;
} Reading;

static uint64_t read_streams(const Line *lines, int64_t length, int streams) {
  Vector all = {0};
  for (int64_t i = 0; i < length; i++)
    for (int stream = 0; stream < streams; stream++)
      for (int part = 0; part < COUNT_OF(lines->parts); part++)
        all |= lines[stream * length + i].parts[part];
  uint64_t any = 0;
  for (size_t lane = 0; lane < sizeof all / sizeof any; lane++) any |= all[lane];
  return any;
}

static Range own_bytes(const Reading *reading, const Worker *worker) {
  return range_part(reading->region->bytes, CACHE_LINE, worker->index, worker->count);
}

static void touch(Worker *worker, void *state) {
  const Reading *reading = state;
  Range own = own_bytes(reading, worker);
  memset(reading->region->data + own.begin, 1, (size_t)range_length(own));
}

static void step(Worker *worker, void *state) {
  const Reading *reading = state;
  Range own = own_bytes(reading, worker);
  // An odd length keeps the streams in different cache sets.
  int64_t length = (range_length(own) / CACHE_LINE / reading->streams - 1) | 1;
  if (!read_streams((const Line *)(reading->region->data + own.begin), length, reading->streams))
    errx(1, "the data is gone");
}

static Work count(void *state, int64_t steps) {
  const Reading *reading = state;
  return (Work){0, (double)(steps * reading->region->bytes)};
}

int main(int argc, char **argv) {
  static const atomic_bool never;
  static Plan plan;
  if (argc != 4) errx(2, "usage: bench_read BYTES THREADS SECONDS");
  workloads_register();
  Error error;
  Settings settings = settings_default();
  settings_put(&settings, KNOB_THREADS, argv[2]);
  const Machine *machine = machine_discover(&error);
  if (!machine || !plan_make(machine, &settings, &plan, &error)) errx(2, "%s", error.text);
  Team *team = team_create(machine, plan.threads, (Supervisor){&never}, &error);
  Reading reading = {region_map(strtoll(argv[1], NULL, 10), plan.huge_pages, &error)};
  if (!team || !reading.region || !team_pin(team, &plan, &error)) errx(1, "%s", error.text);
  team_run(team, touch, &reading);
  double seconds = strtod(argv[3], NULL), best = 0;
  for (reading.streams = 1; reading.streams <= 8; reading.streams *= 2) {
    Stopwatch stopwatch = {0};
    while (stopwatch.seconds < seconds)
      stopwatch_time(&stopwatch, &(Lab){.plan = &plan, .team = team},
                     &(Executor){.step = step, .count = count}, &reading, seconds / 4);
    best = fmax(best, stopwatch_rates(&stopwatch, plan.workload, 0).gbs);
  }
  printf("%g\n", best);
  return 0;
}
