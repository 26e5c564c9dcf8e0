// Running the commands that the docs show in blocks marked sh.
#pragma once

#include "tests/support/patient.h"

// Prepares the scratch directory "stage", in which they run.
void manual_set_the_stage(void);
// In a terminal, which it leaves with q. The command must not be refused.
void manual_run(const char *line);
// Runs the wanted lines of the pages that match a pattern. Returns how many.
int manual_run_each(const char *pages, bool (*wanted)(const char *line));
// This host's Slurm may be a real cluster's, and its other processes are not ours to judge.
bool manual_needs_guest(const char *line);
