// A sampled program that is made up.
#pragma once

#include "tests/support/job.h"

// A healthy OpenMP job in Fortran with a thread on each of the first CPUs of a machine, which has
// been sampled for a minute. It has three hot functions and two arrays, and is not yet diagnosed.
Snapshot *sampled_job(const Machine *machine, int threads);
// Makes its first array one that the first thread has filled.
void fill_serially(const Machine *machine, ProgramView *program);
// Gives the first thread serial work, during which the others spin.
void add_serial_part(ProgramView *program, double share);
