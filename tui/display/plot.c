#include "tui/display/plot.h"

#include <math.h>
#include <stdlib.h>

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };
static const double widest_linear_range = 8;

Scale linear_scale(double most) {
  static const double steps[] = {1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10};
  double power = pow(10, floor(log10(most > 0 && isfinite(most) ? most : 1)));
  int step = 0;
  while (step + 1 < COUNT_OF(steps) && steps[step] * power < most) step++;
  return (Scale){0, steps[step] * power};
}

// The nth of 1, 2, 5, 10, 20 and so on. The 0th is 1.
static double round_number(int n) {
  int decade = (int)floor(n / 3.0);
  return (double[]){1, 2, 5}[n - 3 * decade] * pow(10, decade);
}

static int round_number_below(double value) {
  int n = 3 * (int)ceil(log10(value));
  while (round_number(n) > value * (1 + 1e-9)) n--;
  return n;
}

Scale log_scale(double least, double most) {
  if (!(least > 0 && least <= most && isfinite(most))) return (Scale){1, 100, true};
  int low = round_number_below(least), high = round_number_below(most * (1 - 1e-6)) + 1;
  return (Scale){round_number(low), round_number(MAX(high, low + 1)), true};
}

Scale scale_for(double least, double most) {
  return least > 0 && most > widest_linear_range * least ? log_scale(least, most)
                                                         : linear_scale(most);
}

double scale_share(Scale scale, double value) {
  return scale.logarithmic ? log(value / scale.low) / log(scale.high / scale.low)
                           : (value - scale.low) / (scale.high - scale.low);
}

static double dot_x(const Plot *plot, double x) {
  return scale_share(plot->x, x) * (DOTS_ACROSS * plot->area.width - 1);
}

static double dot_y(const Plot *plot, double y) {
  return (1 - scale_share(plot->y, y)) * (DOTS_DOWN * plot->area.height - 1);
}

// Whatever is unknown or far off the plot comes out just off it.
static int cell_of(double dot, int dots_in_a_cell, int cells) {
  return (int)fmin(fmax(floor((dot + 0.5) / dots_in_a_cell), -1), cells);
}

int plot_column(const Plot *plot, double x) {
  return cell_of(dot_x(plot, x), DOTS_ACROSS, plot->area.width);
}

int plot_row(const Plot *plot, double y) {
  return cell_of(dot_y(plot, y), DOTS_DOWN, plot->area.height);
}

Text tick_text(double value) {
  if (value >= 1e7 || (value > 0 && value < 1e-2)) {
    int power = (int)floor(log10(value) + 1e-9);
    return text("%.0fe%d", value / pow(10, power), power);
  }
  return value >= 1e4 ? text("%.4gk", value / 1e3) : text("%.4g", value);
}

static void draw_tick(const Plot *plot, Area axis, double value) {
  int y = plot_row(plot, value);
  draw_right(axis, AXIS_WIDTH - 1, y, ROLE_DIM, "%s", tick_text(value).s);
  draw_glyph(axis, AXIS_WIDTH - 1, y, ROLE_RULE, L'┤');
}

int scale_ticks(Scale scale, int rows, double *ticks) {
  int count = 0;
  if (!scale.logarithmic) {
    int parts = rows >= 16 ? 4 : rows >= 5 ? 2 : 1;
    for (; count <= parts; count++) ticks[count] = scale.high * count / parts;
    return count;
  }
  int low = round_number_below(scale.low), high = round_number_below(scale.high),
      stride = 2 * (high - low) <= rows || high - low < 6
                   ? 1
                   : 3 * (int)divide_up(2 * (int64_t)(high - low), 3 * (int64_t)MAX(rows, 1));
  for (int n = low; n <= high && count < MOST_TICKS; n++)
    if (n % stride == 0 && round_number(n) >= scale.low * (1 - 1e-9))
      ticks[count++] = round_number(n);
  return count;
}

static void draw_axis(const Plot *plot, Area axis) {
  for (int y = 0; y < axis.height; y++) draw_glyph(axis, AXIS_WIDTH - 1, y, ROLE_RULE, L'│');
  double ticks[MOST_TICKS];
  for (int i = 0, count = scale_ticks(plot->y, axis.height, ticks); i < count; i++)
    draw_tick(plot, axis, ticks[i]);
}

Plot plot_open(Area area, Scale x, Scale y) {
  Plot plot = {area_part(area, AXIS_WIDTH, 0, area.width, area.height), x, y};
  draw_axis(&plot, area);
  return plot;
}

static bool is_dots(wchar_t glyph) { return (glyph & ~0xff) == BRAILLE_BLANK; }

static void set_dot(const Plot *plot, Style style, int x, int y) {
  static const wchar_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
  int column = x / DOTS_ACROSS, row = y / DOTS_DOWN;
  Cell cell = area_cell(plot->area, column, row);
  if (x < 0 || y < 0) return;
  // A cell has one colour. Another curve's dots in it would pass for this one's.
  bool is_own = is_dots(cell.glyph) && cell.style == style;
  if (is_dots(cell.glyph) && !is_own && plot->turn > 1 && column / 2 % plot->turn) return;
  draw_glyph(plot->area, column, row, style,
             (is_own ? cell.glyph : BRAILLE_BLANK) | bits[y % DOTS_DOWN][x % DOTS_ACROSS]);
}

static void trace(const Plot *plot, Style style, PlotPoint from, PlotPoint to, int stride) {
  enum { MOST_DOTS = 100000 };
  double x = dot_x(plot, from.x), y = dot_y(plot, from.y), across = dot_x(plot, to.x) - x,
         down = dot_y(plot, to.y) - y, dots = ceil(fmax(fabs(across), fabs(down)));
  if (!(fabs(x) + fabs(y) + fabs(across) + fabs(down) < MOST_DOTS)) return;
  for (int i = 0; i <= dots; i += stride)
    set_dot(plot, style, (int)lround(x + across * i / fmax(dots, 1)),
            (int)lround(y + down * i / fmax(dots, 1)));
}

void plot_line(const Plot *plot, Style style, PlotPoint from, PlotPoint to) {
  trace(plot, style, from, to, 1);
}

void plot_dashes(const Plot *plot, Style style, PlotPoint from, PlotPoint to) {
  trace(plot, style, from, to, 3);
}

void plot_mark(const Plot *plot, Style style, PlotPoint at, wchar_t glyph) {
  draw_glyph(plot->area, plot_column(plot, at.x), plot_row(plot, at.y), style, glyph);
}

void plot_fill(const Plot *plot, Style style, int dot, double y) {
  for (int row = DOTS_DOWN * plot->area.height - 1; row >= 0 && row + 0.5 >= dot_y(plot, y); row--)
    set_dot(plot, style, dot, row);
}

// With `over_lines`, only text and marks are in the way.
static bool is_vacant(Area area, int x, int y, int width, bool over_lines) {
  if (x < 0 || x + width > area.width || y < 0 || y >= area.height) return false;
  for (int i = x; i < x + width; i++) {
    wchar_t glyph = area_cell(area, i, y).glyph;
    if (glyph != L' ' && !(over_lines && is_dots(glyph))) return false;
  }
  return true;
}

void plot_label(const Plot *plot, Style style, PlotPoint at, const char *label) {
  int x = plot_column(plot, at.x), y = plot_row(plot, at.y), width = text_width(label);
  if (x < 0 || y < 0 || x >= plot->area.width || y >= plot->area.height) return;
  const int places[][2] = {{x + 2, y},         {x - width - 1, y}, {x + 1, y + 1},
                           {x - width, y - 1}, {x + 1, y - 1},     {x - width, y + 1}};
  for (int over_lines = 0; over_lines < 2; over_lines++) {
    for (int i = 0; i < COUNT_OF(places); i++) {
      if (!is_vacant(plot->area, places[i][0], places[i][1], width, over_lines)) continue;
      draw(plot->area, places[i][0], places[i][1], style, "%s", label);
      return;
    }
  }
}

void plot_tick(const Plot *plot, Area row, double x, Style style, const char *label, int *end) {
  int width = text_width(label),
      begin = MIN(plot->area.left - row.left + plot_column(plot, x) - width / 2, row.width - width);
  if (begin > *end) *end = draw(row, begin, 0, style, "%s", label);
}
