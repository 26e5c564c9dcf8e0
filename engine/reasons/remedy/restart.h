// Turns a job's measures into one way of starting it again.
#pragma once

#include "engine/launch/launch.h"
#include "engine/reasons/remedy/patient.h"

typedef struct {
  unsigned measures;
  IdSet cpus; // for MEASURE_CONFINE and MEASURE_SKIP_HELPERS
} Wishes;

typedef struct {
  Launch launch;
  unsigned measures; // that it carries out
  // What the line does, beside changing the environment:
  enum { MASK_AS_BEFORE, MASK_LISTED, MASK_DIVIDED } mask;
  IdSet cpus; // that are listed, or that the ranks divide
  Level unit; // cores or hardware threads,
  int each;   // of which each rank gets so many
  IdSet gpus; // the numbers of those that the ranks take in turn
  int option_threads;
  const Runtime *sized_by_option, *unpinned_by_option; // or NULL
  const Runtime *resized;                              // the first whose pool it sizes, or NULL
  int threads;           // that it gives that pool, or that would fit if none can be sized
  bool masks_differ;     // and stay, though the line cannot say them
  const char *overruled; // "NAME=value" or, to be unset, "NAME"; which the starter sets otherwise
} Restart;

// False if no line can say it. Either way its launch is to be freed.
bool restart_plan(const Patient *patient, const Wishes *wishes, Restart *restart);
