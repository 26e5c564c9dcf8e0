// A sweep over threads or sizes, as a curve for each value of its other knobs.
#pragma once

#include "tui/panels/panel.h"

// The last axis that has an order, if the others make few enough curves; or NULL.
const Axis *plotted_axis(const Sweep *sweep);
void draw_curves(const Scene *scene, Area area, const Axis *axis);

typedef struct {
  const Results *swept;
  const Axis *axis;
  const Metric *metric;
  int count, stride; // of curves; of the combinations along one
} Curves;

Curves curves_of(const Results *swept, const Axis *axis);
int curves_combination(const Curves *curves, int curve, int position);
// NaN unless the axis is of threads.
double curves_threads(const Curves *curves, int position);
// If every thread did as much as each did at the first point.
PlotPoint curves_ideal(const Curves *curves, int position);

static inline double swept_rate(const Results *swept, int combination) {
  return headline_rate(settings_workload(&swept->sweep.base), results_rates(swept, combination));
}
