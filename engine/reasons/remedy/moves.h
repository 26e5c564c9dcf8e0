// The remedy that needs no restart: taskset on a job as it runs.
#pragma once

#include "engine/reasons/remedy/patient.h"

typedef struct {
  IdSet *masks; // the new one of each of the snapshot's threads; empty if it stays
  char *line;   // for the shell; empty if nothing can be moved
  Text warning; // of other work on those CPUs
} Moves;

// Moves the processes of the faults that ask for it. It names no CPU of an unknown allocation.
Moves moves_plan(const Patient *patient);
void moves_free(Moves *moves);
