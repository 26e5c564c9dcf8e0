// Records a simulated job with a rank on each core of 128-core hosts, twice a second.
//
//   bench_recordings DIRECTORY HOSTS SECONDS steady|changing
//
// A changing job starts a new step every 10 s, in which some of its ranks have a second busy thread
// in bursts.
#include "tests/support/simulation.h"

#include "engine/snapshot/recording.h"

#include "engine/workloads/list.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { LOOKS_A_STEP = 20 };

static void record(const Machine *machine, const char *directory, Simulation job, long looks,
                   bool changing) {
  Error error;
  Recorder *recorder =
      recorder_open(text("%s/%s.jsonl", directory, machine->name).s, true, machine, &error);
  if (!recorder) errx(1, "%s", error.text);
  for (int i = 0; i < looks; i++) {
    if (changing) {
      job.step = i / LOOKS_A_STEP;
      job.first_pid = 1000 * (1 + job.step);
      job.stacked = i % 7 < 3 ? 40 + job.step % 50 : 0;
    }
    Snapshot *look = simulated_look(machine, &job, i / 2.0);
    recorder_add(recorder, look);
    snapshot_free(look);
  }
  if (!recorder_close(recorder, &error)) errx(1, "%s", error.text);
}

int main(int argc, char **argv) {
  if (argc != 5) errx(2, "usage: bench_recordings DIRECTORY HOSTS SECONDS steady|changing");
  workloads_register();
  Error error;
  Machine *machine =
      machine_synthetic("pack:2 group:4 [numa(memory=32GB)] l3:2 core:8 pu:1", &error);
  if (!machine) errx(1, "%s", error.text);
  machine->modelled = false;
  int hosts = (int)strtol(argv[2], NULL, 10), ranks = machine->cpu_count;
  for (int host = 0; host < hosts; host++) {
    snprintf(machine->name, sizeof machine->name, "cn%04d", host + 1);
    Simulation job = {.ranks = ranks,
                      .first_rank = host * ranks,
                      .all_ranks = hosts * ranks,
                      .job = 4711,
                      .first_pid = 1000,
                      .helpers = 2};
    record(machine, argv[1], job, 1 + 2 * strtol(argv[3], NULL, 10), !strcmp(argv[4], "changing"));
  }
  machine_free(machine);
  return 0;
}
