// One run of a launch, under a keeper. Its input and its output go through us.
#pragma once

#include "engine/launch/input.h"
#include "engine/launch/keeper.h"
#include "engine/launch/launch.h"
#include "engine/launch/transcript.h"

typedef struct Execution Execution;

typedef struct {
  Input *input; // NULL for none
  Transcript *transcript;
  bool line_by_line; // it writes to a pseudo-terminal, and so does not hold its lines back
  // Called in its process before the exec, if execution_admit asks for that.
  void (*equip)(const void *equipment);
  const void *equipment;
} Surroundings;

// Its process waits for execution_admit. NULL, with the cause, if there is no room for one.
Execution *execution_create(const Launch *launch, const Surroundings *surroundings, Error *error);
int execution_pid(const Execution *execution);
// All its processes descend from this one.
int execution_keeper(const Execution *execution);

// False, with the cause, if it cannot be run.
bool execution_admit(Execution *execution, bool equipped, Error *error);
// Sleeps for so long, or until a signal or its end. NULL while it runs.
const RunTotals *execution_wait(Execution *execution, double seconds);
double execution_age(const Execution *execution);
// Ends all of it that still runs, waits for that, and completes the transcript. It may be NULL.
void execution_free(Execution *execution);
