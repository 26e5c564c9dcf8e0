// Makes the real runs of a tuning.
#pragma once

#include "engine/launch/execution.h"
#include "engine/observe/sampler/preload.h"
#include "engine/studies/tune/tuning.h"

#include <stdatomic.h>

typedef struct {
  UserProgram *program;
  Input *input;
  const regex_t *metric; // or NULL
  const char *prepare;   // a command for the shell, or NULL
  IdSet ok_statuses;
  const atomic_bool *cancel;
  // A few times a second.
  void (*progress)(void *context, const RunOrder *order, double seconds);
  void *context;

  Transcript *transcript; // of the last command that ran; the caller frees it
  Error error;            // why the last run could not be made, unless it was cancelled
} Runs;

// Its context is a Runs.
Runner run_program;
