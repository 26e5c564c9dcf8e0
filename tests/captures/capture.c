// Captures a running job, for tests/unit/captured.c.
//
//   capture PID 'the command that started it' >tests/captures/NAME.jsonl
#include "tests/support/capture.h"

#include "engine/studies/examination.h"

#include <err.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 3) errx(2, "usage: capture PID COMMAND");
  Error error;
  static Targets targets;
  Census census = census_take();
  Machine *machine = machine_discover(&error);
  if (!machine || !targets_find(&targets, &census, argv[1], &error)) errx(2, "%s", error.text);
  free(census.list);
  Snapshot *job = examine(machine, &(Examination){&targets});
  if (!job) errx(2, "the job has ended");
  snprintf(machine->name, sizeof machine->name, "node"); // a capture is published
  capture_write(stdout, machine, job, argv[2]);
  snapshot_free(job);
  machine_free(machine);
  return 0;
}
