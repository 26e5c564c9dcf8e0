#include "tui/panels/rates/curves.h"

#include <math.h>

enum { MOST_CURVES = 6, LABEL_WIDTH = 5 };

const Axis *plotted_axis(const Sweep *sweep) {
  for (const Axis *axis = sweep->axes + sweep->axis_count; axis-- > sweep->axes;)
    if ((axis->knob == KNOB_THREADS || axis->knob == KNOB_SIZE) && axis->count > 1 &&
        sweep->combinations / axis->count <= MOST_CURVES)
      return axis;
  return NULL;
}

Curves curves_of(const Results *swept, const Axis *axis) {
  const Sweep *sweep = &swept->sweep;
  Curves curves = {swept, axis, settings_workload(&sweep->base)->metric,
                   sweep->combinations / axis->count, 1};
  while (sweep_position(sweep, axis, curves.stride) == 0) curves.stride++;
  return curves;
}

int curves_combination(const Curves *curves, int curve, int position) {
  int stride = curves->stride;
  return (curve / stride * curves->axis->count + position) * stride + curve % stride;
}

static PlotPoint point_at(const Curves *curves, int curve, int position) {
  return (PlotPoint){position,
                     swept_rate(curves->swept, curves_combination(curves, curve, position))};
}

static Style curve_style(int curve) { return ROLE_SERIES + (Style)curve; }
static wchar_t curve_glyph(int curve) { return L"●◆■○×+"[curve]; }

// -1 if none has a rate there.
static int best_curve(const Curves *curves, int position) {
  int best = -1;
  for (int curve = 0; curve < curves->count; curve++) {
    double rate = point_at(curves, curve, position).y;
    if (best < 0 ? !isnan(rate)
                 : metric_speedup(curves->metric, rate, point_at(curves, best, position).y) > 1.001)
      best = curve;
  }
  return best;
}

double curves_threads(const Curves *curves, int position) {
  const Snapshot *result = curves->swept->list[curves_combination(curves, 0, position)];
  int64_t count;
  if (curves->axis->knob != KNOB_THREADS) return NAN;
  if (parse_count(curves->axis->values[position], &count)) return (double)count;
  return result && result->thread_count ? (double)result->thread_count : NAN;
}

PlotPoint curves_ideal(const Curves *curves, int position) {
  double first = point_at(curves, MAX(best_curve(curves, 0), 0), 0).y,
         factor = curves_threads(curves, position) / curves_threads(curves, 0);
  return (PlotPoint){position, curves->metric->lower_is_better ? first / factor : first * factor};
}

static Scale scale_of(const Curves *curves) {
  double least = INFINITY, most = 0;
  for (int position = 0; position < curves->axis->count; position++) {
    for (int curve = -1; curve < curves->count; curve++) {
      double rate =
          (curve < 0 ? curves_ideal(curves, position) : point_at(curves, curve, position)).y;
      least = fmin(least, rate);
      most = fmax(most, rate);
    }
  }
  // The steps from one cache to the next are factors, whatever their range.
  return curves->axis->knob == KNOB_SIZE && most > 2 * least ? log_scale(least, most)
                                                             : scale_for(least, most);
}

// Returns its rows.
static int draw_legend(const Curves *curves, Area area, Scale scale) {
  const Sweep *sweep = &curves->swept->sweep;
  int x = draw(area, 0, 0, ROLE_DIM, "%s over %s%s", curves->metric->unit,
               knobs[curves->axis->knob].name, scale.logarithmic ? " (log)" : ""),
      y = 0;
  for (int curve = 0; curve < curves->count && sweep->axis_count > 1; curve++) {
    Text name = sweep_label(sweep, curves_combination(curves, curve, 0), curves->axis);
    if (x + 4 + text_width(name.s) > area.width) x = -2, y++;
    draw_glyph(area, x + 2, y, curve_style(curve), curve_glyph(curve));
    x = draw(area, x + 4, y, curve_style(curve), "%s", name.s);
  }
  return y + 1;
}

// The first cache that holds the data of a combination.
static const char *holder(const Machine *machine, const Sweep *sweep, int combination) {
  Settings settings = sweep_combination(sweep, combination);
  Plan plan;
  if (!plan_make(machine, &settings, &plan, &(Error){""}) || plan.gpu.mode) return NULL;
  IdSet cpus = plan_team_cpus(machine, &plan);
  for (Level level = LEVEL_CORE; level <= LEVEL_LLC; level++)
    if (plan.demand.footprint < machine_cache_bytes(machine, &cpus, level))
      return (const char *[]){"L1", "L2", "L3"}[level - LEVEL_CORE];
  return "memory";
}

static void draw_cache_steps(const Scene *scene, const Plot *plot, const Axis *axis) {
  const char *last = NULL;
  for (int i = 0; i < axis->count; i++) {
    const char *name = holder(scene->machine, &scene->swept->sweep, i);
    int x = plot_column(plot, i - 0.5);
    if (!name || name == last) continue;
    for (int y = 0; i && y < plot->area.height; y++) draw_glyph(plot->area, x, y, ROLE_RULE, L'┆');
    draw(plot->area, x + 1, 0, ROLE_DIM, "%s", last = name);
  }
}

static void draw_lines(const Curves *curves, Plot *plot) {
  int count = curves->axis->count;
  for (int i = 1; i < count; i++)
    plot_dashes(plot, ROLE_DIM, curves_ideal(curves, i - 1), curves_ideal(curves, i));
  for (int curve = 0; curve < curves->count; curve++) {
    plot->turn = curve + 1;
    for (int i = 1; i < count; i++)
      plot_line(plot, curve_style(curve), point_at(curves, curve, i - 1),
                point_at(curves, curve, i));
  }
  for (int i = 0; i < count; i++) {
    for (int n = 0; n < curves->count; n++) { // where they meet, each is on top in turn
      int curve = (i + curves->count - 1 - n) % curves->count;
      plot_mark(plot, curve_style(curve), point_at(curves, curve, i), curve_glyph(curve));
    }
  }
  int best = best_curve(curves, count - 1);
  PlotPoint last = point_at(curves, MAX(best, 0), count - 1);
  if (best >= 0) plot_label(plot, curve_style(best), last, figure_text(last.y).s);
  plot_label(plot, ROLE_DIM, curves_ideal(curves, count - 1), "ideal");
}

// Of the best curve, in its colour.
static void draw_efficiencies(const Curves *curves, const Plot *plot, Area row) {
  for (int i = 0, end = draw(row, 0, 0, ROLE_DIM, "efficiency"); i < curves->axis->count; i++) {
    int best = best_curve(curves, i);
    double share = metric_speedup(curves->metric, point_at(curves, MAX(best, 0), i).y,
                                  curves_ideal(curves, i).y);
    if (!isnan(share)) plot_tick(plot, row, i, curve_style(best), percent_text(share).s, &end);
  }
}

void draw_curves(const Scene *scene, Area area, const Axis *axis) {
  const Sweep *sweep = &scene->swept->sweep;
  Curves curves = curves_of(scene->swept, axis);
  bool of_threads = axis->knob == KNOB_THREADS;
  Scale scale = scale_of(&curves);
  double margin = of_threads ? fmin(0.5, 0.1 * (axis->count - 1)) : 0.5; // in steps of the axis
  area_take_top(&area, draw_legend(&curves, area, scale));
  Area efficiencies = area_take_bottom(&area, of_threads), values = area_take_bottom(&area, 1);
  Plot plot = plot_open(area_part(area, of_threads * LABEL_WIDTH, 0, area.width, area.height),
                        (Scale){-margin, axis->count - 1 + margin}, scale);
  for (int i = 0, end = draw(values, 0, 0, ROLE_DIM, "%s", knobs[axis->knob].name); i < axis->count;
       i++)
    plot_tick(&plot, values, i, ROLE_TEXT, axis->values[i], &end);
  if (of_threads) draw_efficiencies(&curves, &plot, efficiencies);
  if (!of_threads && sweep->axis_count == 1) draw_cache_steps(scene, &plot, axis);
  draw_lines(&curves, &plot);
}
