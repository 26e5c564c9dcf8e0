// Every trial as a point under the machine's roofs. Both scales are logarithmic.
#include "tui/display/plot.h"
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <math.h>

enum { LEAST_OCTAVE = -5, USUAL_OCTAVE = 6 }; // of flops per byte

// The fastest first.
static const struct {
  RoofId id;
  const char *name;
} levels[] = {
    {ROOF_L1, "L1"}, {ROOF_L2, "L2"}, {ROOF_L3, "L3"}, {ROOF_MEMORY, "memory"}, {ROOF_GPU, "GPU"}};

static Style roof_style(RoofId id) { return ROLE_SERIES + (Style)id; }

static PlotPoint point_of(const Trial *trial) {
  return (PlotPoint){trial->rates.gflops / trial->rates.gbs, trial->rates.gflops};
}

static Plot open_plot(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  Scale x = {exp2(LEAST_OCTAVE), exp2(USUAL_OCTAVE), true};
  double least = INFINITY, most = 0;
  for (int i = 0; i < journal->trial_count; i++) {
    PlotPoint point = point_of(&journal->trials[i]);
    if (!(point.x > 0 && isfinite(point.x))) continue; // it counts no flops
    x.low = fmin(x.low, exp2(floor(log2(point.x)) - 1));
    x.high = fmax(x.high, exp2(ceil(log2(point.x)) + 1));
    least = fmin(least, point.y / 1.3);
    most = fmax(most, point.y);
  }
  for (RoofId id = 0; id < ROOF_COUNT; id++) {
    least = fmin(least, scene->snapshot->prediction.roofs[id].gbs * x.low);
    most = fmax(most, scene->snapshot->prediction.roofs[id].gflops);
  }
  return plot_open(area, x, log_scale(least, 1.8 * most));
}

static void draw_intensities(const Plot *plot, Area row) {
  int low = (int)lround(log2(plot->x.low)), high = (int)lround(log2(plot->x.high)),
      stride = 1 + (plot->area.width < 7 * (high - low)), end = 0;
  for (int octave = low; octave <= high; octave++)
    if (octave % stride == 0)
      plot_tick(plot, row, exp2(octave), ROLE_DIM,
                text("%s%.0f", octave < 0 ? "1/" : "", exp2(fabs((double)octave))).s, &end);
}

static void draw_roofs(const Plot *plot, const Roof *roofs) {
  for (int i = 0; i < COUNT_OF(levels); i++) {
    Roof roof = roofs[levels[i].id];
    PlotPoint ridge = {fmin(roof.gflops / roof.gbs, plot->x.high)};
    ridge.y = ridge.x * roof.gbs;
    plot_line(plot, roof_style(levels[i].id), (PlotPoint){plot->x.low, plot->x.low * roof.gbs},
              ridge);
    if (ridge.x < plot->x.high)
      plot_line(plot, levels[i].id == ROOF_GPU ? roof_style(ROOF_GPU) : ROLE_TEXT, ridge,
                (PlotPoint){plot->x.high, roof.gflops});
  }
}

static void label_roofs(const Plot *plot, const Roof *roofs) {
  for (int i = 0; i < COUNT_OF(levels); i++) {
    Roof roof = roofs[levels[i].id];
    // Each further up its slope, since the slopes lie close together.
    double ridge = fmin(roof.gflops / roof.gbs, plot->x.high),
           middle = plot->x.low * pow(ridge / plot->x.low, 0.3 + 0.15 * i);
    plot_label(plot, roof_style(levels[i].id), (PlotPoint){middle, middle * roof.gbs},
               levels[i].name);
  }
  for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
    double peak = roofs[on_gpu ? ROOF_GPU : ROOF_MEMORY].gflops;
    if (!isnan(peak))
      draw_right(plot->area, plot->area.width, MAX(plot_row(plot, peak) - 1, 0), ROLE_TEXT,
                 " %speak, f64: %s GFLOP/s", on_gpu ? "GPU " : "", figure_text(peak).s);
  }
}

static void draw_legend(const Scene *scene, Area row) {
  const Prediction *model = &scene->snapshot->prediction;
  int x = draw(row, 0, 0, ROLE_DIM, "GFLOP/s ");
  if (!model->profiled)
    draw_with_keys(area_part(row, x + 1, 0, row.width, 1), ROLE_DIM,
                   scene_mode(scene) & (IN_EXPERIMENT | IN_MONITOR)
                       ? "Press `c` to measure the roofs."
                       : "There is no profile to give the roofs.");
  for (int i = 0; i < COUNT_OF(levels); i++)
    if (!isnan(model->roofs[levels[i].id].gbs))
      x = draw(row, x + 2, 0, roof_style(levels[i].id), "%s %s GB/s", levels[i].name,
               figure_text(model->roofs[levels[i].id].gbs).s);
  if (model->profiled && isnan(model->roofs[ROOF_L2].gbs))
    draw(row, x + 2, 0, ROLE_DIM, "The profile has no figures for the caches.");
}

static bool is_last_of_its_workload(const Trial *trial, const Trial *end) {
  for (const Trial *later = trial + 1; later < end; later++)
    if (settings_workload(&later->settings) == settings_workload(&trial->settings)) return false;
  return true;
}

static void draw_trials(const Scene *scene, const Plot *plot) {
  const Trial *first = scene->journal->trials, *end = first + scene->journal->trial_count;
  for (const Trial *trial = first; trial < end; trial++)
    plot_mark(plot, trial + 1 == end ? figure_style(scene) : ROLE_TEXT, point_of(trial),
              trial + 1 == end ? L'●' : L'○');
  for (const Trial *trial = end; trial-- > first;)
    if (is_last_of_its_workload(trial, end))
      plot_label(plot, trial + 1 == end ? figure_style(scene) : ROLE_TEXT, point_of(trial),
                 text("%s%s%s", settings_get(&trial->settings, KNOB_WORKLOAD),
                      settings_is_default(&trial->result->resolved, KNOB_TYPE)
                          ? ""
                          : text(" %s", settings_get(&trial->result->resolved, KNOB_TYPE)).s,
                      settings_on_gpu(&trial->settings) ? " on GPU" : "")
                     .s);
}

static void draw_roofline(const Scene *scene, Area area) {
  const Roof *roofs = scene->snapshot->prediction.roofs;
  draw_legend(scene, area_take_top(&area, 1));
  Area name = area_take_bottom(&area, 1), intensities = area_take_bottom(&area, 1);
  Plot plot = open_plot(scene, area);
  draw_intensities(&plot, intensities);
  name.width = draw_right(name, name.width, 0, ROLE_DIM, " flops per byte");
  if (!isnan(roofs->gflops / roofs->gbs))
    draw(name, 0, 0, ROLE_DIM, "Below %s flops per byte, memory bandwidth is the limit.",
         figure_text(roofs->gflops / roofs->gbs).s);
  draw_roofs(&plot, roofs);
  draw_trials(scene, &plot);
  label_roofs(&plot, roofs);
}

const Panel roofline_panel = {"Roofline", plot_height, draw_roofline};
