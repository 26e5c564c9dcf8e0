// Curves, as SVG.
#pragma once

#include "tui/display/plot.h"
#include "tui/reports/html.h"

typedef struct {
  Text name; // may be empty
  Role role;
  enum { WITH_MARKS, PLAIN_LINE, DASHED_LINE } stroke;
  int count;
  PlotPoint *points;
} Series;

enum { MOST_SERIES = 8 };

typedef struct {
  Text x_name, y_name;
  Text (*x_text)(double x); // of a tick; NULL for a plain number
  bool ticks_at_points;     // of the first series, and not at round numbers
  Scale x, y;
  int count;
  Series series[MOST_SERIES];
} Chart;

Series *chart_add(Chart *chart, Text name, Role role);
// A point that is unknown is left out.
void series_add(Series *series, PlotPoint point);
// Scales that hold all its points. They are logarithmic where small values would else be lost.
void chart_fit(Chart *chart);
// And frees it. Nothing is written without two points.
void chart_write(FILE *out, const char *heading, Chart *chart);
