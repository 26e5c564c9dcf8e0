// How fast the user's program gets on, by the best metric that it offers.
#pragma once

#include "engine/launch/transcript.h"
#include "engine/plan/program/knobs.h"
#include "engine/snapshot/snapshot.h"
#include "engine/studies/steering/meter.h"

// It begins as zeros.
typedef struct {
  ProgramMetric metric; // BY_SPEEDUP until one is chosen
  Meter meters[PROGRAM_METRIC_COUNT];
  double since;       // the last change, on the monotonic clock
  double last_region; // the program's age at that
} Progress;

// What a program has done so far.
typedef struct {
  double time, age;
  const Printed *printed; // NULL without a pattern
  int64_t regions;
  const ProgramView *inside; // or NULL
} Done;

// What came before says nothing about the rate from now on.
void progress_forget(Progress *progress, double time);
// Sets a snapshot's rates, or else its status to what they wait for.
void progress_measure(Progress *progress, const Done *done, Snapshot *snapshot);
