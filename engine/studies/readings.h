// The trials that a calibration consists of.
#pragma once

#include "engine/control/experiment.h"

static const double long_seconds = 0.45, short_seconds = 0.1;
enum { L3_STEPS = 6, MOST_READINGS = MOST_NODES + L3_STEPS + 40 };

typedef enum {
  TAKE_GBS,
  TAKE_GFLOPS_EACH,
  TAKE_PEAK,
  TAKE_STEP_NS,
  TAKE_OWN,
  TAKE_GPU,   // with all the other limits of the card
  TAKE_SURVEY // it has no one figure
} Take;

typedef struct {
  Text name;
  double *figure;
  Take take;
  double seconds;
  Settings settings;
  const Executor *executor; // NULL for the workload's own
  int node;                 // of a survey
  bool due;
} Reading;

typedef struct {
  Machine machine; // without any earlier profile
  Profile *profile;
  int most_threads;
  Reading readings[MOST_READINGS];
  int count, done, repeats;
  // One core's bandwidth on ever less data, from the size of the L3 down.
  double step_bytes[L3_STEPS], step_gbs[L3_STEPS];
  Publish *publish;
  void *context;
} Calibration;

// Those that this machine allows, the GPU's last.
void readings_list(Calibration *c);
// Its settings, completed from the readings before it. False if those show that it is of no use.
bool reading_settings(Calibration *c, const Reading *reading, Settings *settings);
// Sets the figures that follow from several readings.
void readings_conclude(Calibration *c);
