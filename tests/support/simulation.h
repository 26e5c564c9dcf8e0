// Looks at a job that is made up, for the tests and the benchmark of long runs and large merges.
#pragma once

#include "engine/snapshot/snapshot.h"

// Ranks of one Slurm step on one host. Each has a busy thread on a CPU of its own.
typedef struct {
  int ranks, first_rank, all_ranks; // here; the first's number; in the step
  int job, step;
  int first_pid, first_cpu;
  int stacked; // so many of the ranks have a second busy thread on their CPU
  int helpers; // threads of each that sleep, as an MPI library's do
} Simulation;

// It is diagnosed. Its figures jitter as measured ones do.
Snapshot *simulated_look(const Machine *machine, const Simulation *job, double time);
