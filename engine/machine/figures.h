// A profile's figures, for people.
#pragma once

#include "engine/machine/machine.h"

typedef enum {
  FIGURES_OF_ARITHMETIC,
  FIGURES_OF_BANDWIDTH,
  FIGURES_OF_LATENCY,
  FIGURES_OF_THREADS,
  FIGURES_OF_GPU,
  FIGURE_GROUPS
} FigureGroup;

extern const char *const figure_group_names[FIGURE_GROUPS];

typedef struct {
  FigureGroup group;
  const char *key; // as in the profile's file, if it is there
  const char *name;
  double value; // NaN if the profile lacks it
  const char *unit;
  bool lower_is_better;
  // The share by which two calibrations of a healthy node may differ. NaN if it varies too much to
  // be compared.
  double noise;
} Figure;

enum { MOST_FIGURES = 48 };
#define DISTURBED_CALIBRATION "The calibration was disturbed, so its figures may be too low"

// The same list for every machine, group by group. Returns how many there are.
int profile_figures(const Machine *machine, Figure *figures);
