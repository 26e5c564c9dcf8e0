// Where the pages of our own regions lie.
#pragma once

#include "engine/runtime/region.h"
#include "engine/snapshot/snapshot.h"

typedef struct {
  double *share; // for each node, of the pages that could be seen; NaN if none could
  double huge_share[MOST_ARRAYS];
  bool surveyed;
  bool by_page;     // false if only each node's total is known
  double next_due;  // on the monotonic clock
  double last_cost; // seconds
} PageSurvey;

// Asks the kernel where the regions' samples lie, unless it did so too recently.
void pages_survey(PageSurvey *survey, const Machine *machine, Region *const *regions, int count);
void pages_report(const PageSurvey *survey, const Machine *machine, Region *const *regions,
                  int count, Snapshot *snapshot);
