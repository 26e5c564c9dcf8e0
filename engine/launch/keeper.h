// The process between numawhy and a program that it runs for its own ends. It adopts all that the
// program starts, and ends it all as soon as its socket closes, so even after SIGKILL to numawhy.
#pragma once

#include "engine/base/text.h"

#include <sys/resource.h>

// The name of the processes that work for numawhy beside a job. They are no part of any job.
#define HELPER_PROCESS "doctor-helper"

// What the parent of a program learns at its end.
typedef struct {
  double wall_seconds, cpu_seconds, peak_bytes, page_faults;
  int status; // as a shell gives it
} RunTotals;

enum { STATUS_BY_SIGNAL = 128 };

// "status 3", or "status 139 (Segmentation fault)"
Text status_text(int status);
// From what wait4 gives.
RunTotals run_totals(double wall_seconds, int status, const struct rusage *usage);

// In a new process, before it forks the program.
void keeper_begin(void);
// Sends the program's pid, and at its end its totals, with the time of that end as the wall time.
__attribute__((noreturn)) void keeper_serve(int socket, int program);
