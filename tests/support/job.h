// Jobs that are made up, for the doctor's rules.
#pragma once

#include "tests/support/test.h"

#include "engine/snapshot/snapshot.h"

// From the masks of its threads: "0 0-1|4" is two processes of the program ./solver, with the pids
// 100 and 101. A thread is busy unless its mask follows a '~'. The job has been explained.
Snapshot *job_of(const Machine *machine, const char *masks);
