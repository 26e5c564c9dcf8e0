// A sweep over threads or sizes, as a curve for each value of its other knobs.
#pragma once

#include "tui/panels/panel.h"

// The last axis that has an order, if the others make few enough curves; or NULL.
const Axis *plotted_axis(const Sweep *sweep);
void draw_curves(const Scene *scene, Area area, const Axis *axis);

static inline double swept_rate(const Results *swept, int combination) {
  return headline_rate(settings_workload(&swept->sweep.base), results_rates(swept, combination));
}
