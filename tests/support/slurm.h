// Tests that run inside a job of the real Slurm that scripts/slurm-guest starts.
#pragma once

#include "tests/support/patient.h"

// Begins a test that is to run in a job, such as "sbatch -n 2", "salloc" or "srun --pty". The test
// program runs itself again there, for this test alone.
#define INSIDE(allocation)                                                                         \
  if (!enter_job(allocation, __func__)) return

// True inside the job. Outside, it returns false once the test has passed inside.
bool enter_job(const char *allocation, const char *test);

// Runs the line that `plan OPTIONS --export slurm` prints. Returns the CPUs of its threads, in the
// order of the threads and with spaces between.
Text cpus_of_export(const char *options);
