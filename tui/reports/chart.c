#include "tui/reports/chart.h"

#include <math.h>
#include <stdlib.h>

enum { LEFT = 58, RIGHT = 26, TOP = 12, BOTTOM = 46, LETTER_WIDTH = 8 };

// The same chart is drawn in two sizes, since its words must not shrink with the window.
typedef struct {
  const char *name;
  int width, height;
} Size;

Series *chart_add(Chart *chart, Text name, Role role) {
  Series *series = &chart->series[chart->count++];
  *series = (Series){.name = name, .role = role};
  return series;
}

// In the order of x.
void series_add(Series *series, PlotPoint point) {
  if (!(point.x >= 0 && point.x < 1e18 && point.y >= 0 && point.y < 1e18)) return;
  series->points = reallocate(series->points, series->count + 1, sizeof point);
  int place = series->count++;
  for (; place && series->points[place - 1].x > point.x; place--)
    series->points[place] = series->points[place - 1];
  series->points[place] = point;
}

void chart_fit(Chart *chart) {
  PlotPoint least = {INFINITY, INFINITY}, most = {0, 0};
  for (const Series *series = chart->series; series < chart->series + chart->count; series++) {
    for (const PlotPoint *point = series->points; point < series->points + series->count; point++) {
      least = (PlotPoint){fmin(least.x, point->x), fmin(least.y, point->y)};
      most = (PlotPoint){fmax(most.x, point->x), fmax(most.y, point->y)};
    }
  }
  chart->x = scale_for(least.x, most.x);
  chart->y = scale_for(least.y, most.y);
  if (chart->ticks_at_points && least.x < most.x)
    chart->x = (Scale){least.x, most.x, chart->x.logarithmic};
}

static double x_of(const Chart *chart, Size size, double x) {
  return LEFT + fmin(fmax(scale_share(chart->x, x), 0), 1) * (size.width - LEFT - RIGHT);
}

static double y_of(const Chart *chart, Size size, double y) {
  return TOP + (1 - fmin(fmax(scale_share(chart->y, y), 0), 1)) * (size.height - TOP - BOTTOM);
}

// Unless it would touch the label that ends at `*end`.
static void write_x_tick(FILE *out, const Chart *chart, Size size, double value, double *end) {
  Text label = chart->x_text ? chart->x_text(value) : tick_text(value);
  double x = x_of(chart, size, value), half = LETTER_WIDTH * (text_width(label.s) + 1) / 2.0;
  if (x - half < *end) return;
  *end = x + half;
  html(out, "<path class=\"axis\" d=\"M%.1f %dv5\"/><text x=\"%.1f\" y=\"%d\">%s</text>\n", x,
       size.height - BOTTOM, x, size.height - BOTTOM + 19, label.s);
}

static void write_axes(FILE *out, const Chart *chart, Size size) {
  enum { ROOM = 16 };
  double ticks[MOST_TICKS], end = 0;
  for (int i = 0, count = scale_ticks(chart->y, ROOM, ticks); i < count; i++) {
    double y = y_of(chart, size, ticks[i]);
    html(out,
         "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text class=\"end\" x=\"%d\" "
         "y=\"%.1f\">%s</text>\n",
         LEFT, y, size.width - RIGHT, LEFT - 7, y + 4, tick_text(ticks[i]).s);
  }
  html(out, "<path class=\"axis\" d=\"M%d %dH%d\"/>\n", LEFT, size.height - BOTTOM,
       size.width - RIGHT);
  int count = chart->ticks_at_points ? chart->series->count : scale_ticks(chart->x, ROOM, ticks);
  for (int i = 0; i < count; i++)
    write_x_tick(out, chart, size, chart->ticks_at_points ? chart->series->points[i].x : ticks[i],
                 &end);
  html(out, "<text x=\"%d\" y=\"%d\">%s%s</text>\n", (size.width + LEFT - RIGHT) / 2,
       size.height - 6, chart->x_name.s, chart->x.logarithmic ? " (log scale)" : "");
  html(out, "<text transform=\"translate(12 %d) rotate(-90)\">%s%s</text>\n",
       (size.height + TOP - BOTTOM) / 2, chart->y_name.s,
       chart->y.logarithmic ? " (log scale)" : "");
}

// Each series has its own mark, for a print without colours.
static const struct {
  const char *glyph, *path;
} marks[] = {{"●", "m-4 0a4 4 0 0 0 8 0a4 4 0 0 0-8 0"},
             {"◆", "m-5.5 0l5.5-5.5 5.5 5.5-5.5 5.5z"},
             {"■", "m-4-4h8v8h-8z"},
             {"▲", "m-5 4l5-9 5 9z"},
             {"▼", "m-5-4l5 9 5-9z"},
             {"◀", "m4-5l-9 5 9 5z"}};

static void write_series(FILE *out, const Chart *chart, Size size, int index) {
  const Series *series = &chart->series[index];
  const PlotPoint *end = series->points + series->count;
  html(out, "<polyline class=\"r%d%s\" points=\"", (int)series->role,
       series->stroke == DASHED_LINE ? " dashed" : "");
  for (const PlotPoint *point = series->points; point < end; point++)
    html(out, "%.1f,%.1f ", x_of(chart, size, point->x), y_of(chart, size, point->y));
  html(out, "\"/>\n");
  for (const PlotPoint *point = series->points; point < end && series->stroke == WITH_MARKS;
       point++)
    html(out, "<path class=\"r%d\" d=\"M%.1f %.1f%s\"><title>%s %s</title></path>\n",
         (int)series->role, x_of(chart, size, point->x), y_of(chart, size, point->y),
         marks[index % COUNT_OF(marks)].path, figure_text(point->y).s, chart->y_name.s);
}

static void write_legend(FILE *out, const Chart *chart) {
  html(out, "<p class=\"legend\">");
  for (int i = 0; i < chart->count; i++) {
    const Series *series = &chart->series[i];
    if (*series->name.s && series->count)
      html(out, "<span><i class=\"r%d\">%s</i> %s</span>\n", (int)series->role,
           series->stroke == WITH_MARKS    ? marks[i % COUNT_OF(marks)].glyph
           : series->stroke == DASHED_LINE ? "- -"
                                           : "━",
           series->name.s);
  }
  html(out, "</p>\n");
}

static void write_figure(FILE *out, const char *heading, const Chart *chart) {
  static const Size sizes[] = {{"wide", 880, 330}, {"narrow", 380, 290}};
  html(out, "<h3>%s</h3>\n<figure>", heading);
  write_legend(out, chart);
  for (const Size *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
    html(out,
         "<svg class=\"chart %s\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s over %s\">\n",
         size->name, size->width, size->height, chart->y_name.s, chart->x_name.s);
    write_axes(out, chart, *size);
    for (int i = chart->count; i--;) write_series(out, chart, *size, i);
    html(out, "</svg>\n");
  }
  html(out, "</figure>\n");
}

void chart_write(FILE *out, const char *heading, Chart *chart) {
  int points = 0;
  for (int i = 0; i < chart->count; i++) points = MAX(points, chart->series[i].count);
  if (points > 1) write_figure(out, heading, chart);
  for (int i = 0; i < chart->count; i++) free(chart->series[i].points);
}
