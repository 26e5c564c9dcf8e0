// Plots, with lines of braille's dots: two across and four down in each cell.
#pragma once

#include "tui/display/canvas.h"

typedef struct {
  double low, high;
  bool logarithmic;
} Scale;

// From 0 to a round number at or above `most`.
Scale linear_scale(double most);
// The same, or logarithmic if the least value would be lost on that.
Scale scale_for(double least, double most);
Scale log_scale(double least, double most);
// 0 at its low end, and 1 at its high one.
double scale_share(Scale scale, double value);

enum { MOST_TICKS = 64 };
// Round values for an axis of so many rows. Returns how many there are.
int scale_ticks(Scale scale, int rows, double *ticks);
Text tick_text(double value);

typedef struct {
  Area area;
  Scale x, y;
  int turn; // where curves meet, the nth has every nth stretch, so that none hides another
} Plot;

enum { AXIS_WIDTH = 6 };

// Draws the vertical axis down the left of an area. The plot has the rest.
Plot plot_open(Area area, Scale x, Scale y);
int plot_column(const Plot *plot, double x);
int plot_row(const Plot *plot, double y);

typedef struct {
  double x, y;
} PlotPoint;

// Nothing is drawn of a point that is unknown, or outside the scales.
void plot_line(const Plot *plot, Style style, PlotPoint from, PlotPoint to);
void plot_dashes(const Plot *plot, Style style, PlotPoint from, PlotPoint to);
void plot_mark(const Plot *plot, Style style, PlotPoint at, wchar_t glyph);
// Fills one column of dots, counted from the left, up to a value.
void plot_fill(const Plot *plot, Style style, int dot, double y);
// Beside a point, if there is a place where it covers no other text.
void plot_label(const Plot *plot, Style style, PlotPoint at, const char *label);
// Centred on a column of the plot, in a row above or below it, unless that would touch the label
// that ends at `*end`.
void plot_tick(const Plot *plot, Area row, double x, Style style, const char *label, int *end);
