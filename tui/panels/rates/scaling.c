// A sweep: as curves if it goes over threads or sizes, or else as a table of two knobs.
#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>

enum { CELL_WIDTH = 24, CURVE_GLYPHS = 6 };

static const Workload *workload_of(const Results *swept) {
  return settings_workload(&swept->sweep.base);
}
static double rate_at(const Results *swept, int i) {
  return headline_rate(workload_of(swept), results_rates(swept, i));
}

static double highest_rate(const Results *swept) {
  double highest = 0;
  for (int i = 0; i < swept->sweep.combinations; i++) highest = fmax(highest, rate_at(swept, i));
  return highest > 0 ? highest : 1;
}

// The last axis that has an order, if the others make few enough curves.
static const Axis *plotted_axis(const Sweep *sweep) {
  for (const Axis *axis = sweep->axes + sweep->axis_count; axis-- > sweep->axes;)
    if ((axis->knob == KNOB_THREADS || axis->knob == KNOB_SIZE) && axis->count > 1 &&
        sweep->combinations / axis->count <= CURVE_GLYPHS)
      return axis;
  return NULL;
}

bool sweep_has_picture(const Sweep *sweep) {
  return !sweep_varies(sweep, KNOB_WORKLOAD) && (plotted_axis(sweep) || sweep->axis_count == 2);
}

static int column_of(Area plot, const Axis *axis, int position) {
  return (2 * position + 1) * plot.width / (2 * axis->count);
}

static void draw_values(Area row, const Axis *axis) {
  for (int i = 0, end = -1; i < axis->count; i++) {
    int width = text_width(axis->values[i]),
        x = CLAMP(column_of(row, axis, i) - width / 2, 0, row.width - width);
    if (x > end) end = draw(row, x, 0, ROLE_DIM, "%s", axis->values[i]);
  }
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

static void draw_cache_steps(const Scene *scene, Area plot, const Axis *axis) {
  const char *last = NULL;
  for (int i = 0; i < axis->count; i++) {
    const char *name = holder(scene->machine, &scene->swept->sweep, i);
    int x = i * plot.width / axis->count;
    if (!name || name == last) continue;
    for (int y = 0; i && y < plot.height; y++) draw_glyph(plot, x, y, ROLE_RULE, L'┆');
    draw(plot, x + 1, 0, ROLE_DIM, "%s", last = name);
  }
}

static void draw_curves(const Scene *scene, Area area, const Axis *axis) {
  const Results *swept = scene->swept;
  const Sweep *sweep = &swept->sweep;
  int stride = 1;
  while (sweep_position(sweep, axis, stride) == 0) stride++;
  Area legend = area_take_top(&area, 2 - area.height % 2), // an odd height has a middle row
      bottom = area_take_bottom(&area, 1),
       plot = area_part(area, AXIS_WIDTH, 0, area.width, area.height);
  double top = draw_axis(area, highest_rate(swept));
  draw_values(area_part(bottom, AXIS_WIDTH, 0, plot.width, 1), axis);
  if (axis->knob == KNOB_SIZE && sweep->axis_count == 1) draw_cache_steps(scene, plot, axis);
  int end = draw(legend, 0, 0, ROLE_DIM, "%s over %s", headline_unit(workload_of(swept)),
                 knobs[axis->knob].name);
  for (int points = 0; points < 2;
       points++) { // over the lines, and the first curve over the others
    for (int n = 0; n < sweep->combinations; n++) {
      int i = points ? sweep->combinations - 1 - n : n, position = sweep_position(sweep, axis, i),
          curve = i / (stride * axis->count) * stride + i % stride;
      Style style = ROLE_SERIES + (Style)curve;
      wchar_t glyph = L"●◆■○×+"[curve];
      if (!points && !position && sweep->axis_count > 1) {
        draw_glyph(legend, end + 2, 0, style, glyph);
        end = draw(legend, end + 4, 0, style, "%s", sweep_label(sweep, i, axis).s);
      }
      double y = (1 - rate_at(swept, i) / top) * (plot.height - 1);
      int x = column_of(plot, axis, position);
      if (points && !isnan(y)) draw_glyph(plot, x, (int)lround(y), style, glyph);
      if (!points && position)
        draw_dotted(plot, column_of(plot, axis, position - 1),
                    (1 - rate_at(swept, i - stride) / top) * (plot.height - 1), x, y, style);
    }
  }
}

static void draw_table(const Scene *scene, Area area) {
  const Results *swept = scene->swept;
  const Axis *rows = swept->sweep.axes, *columns = rows + 1;
  int best = results_rank(swept).best, label = 14,
      width = MIN((area.width - label) / columns->count, CELL_WIDTH);
  double highest = highest_rate(swept);
  draw(area, 0, 0, ROLE_DIM, "%s", headline_unit(workload_of(swept)));
  for (int i = 0; i < swept->sweep.combinations; i++) {
    int row = i / columns->count, column = i % columns->count;
    Area cells = area_part(area, label + column * width, 0, width - 2, area.height);
    draw(area_part(area, 0, 1 + row, label - 1, 1), 0, 0, ROLE_TEXT, "%s %s",
         knobs[rows->knob].name, rows->values[row]);
    draw(cells, 0, 0, ROLE_TEXT, "%s %s", width > 16 ? knobs[columns->knob].name : "",
         columns->values[column]);
    if (isnan(rate_at(swept, i))) continue;
    draw_right(cells, 6, 1 + row, i == best ? figure_style(scene) : ROLE_TEXT, "%s",
               figure_text(rate_at(swept, i)).s);
    draw_bar(cells, 7, 1 + row, cells.width - 7, i == best ? figure_style(scene) : ROLE_EARLIER,
             rate_at(swept, i) / highest);
  }
}

void draw_sweep(const Scene *scene, Area area) {
  const Axis *axis = plotted_axis(&scene->swept->sweep);
  if (axis)
    draw_curves(scene, area, axis);
  else
    draw_table(scene, area);
}

int sweep_picture_height(const Sweep *sweep, int room) {
  return plotted_axis(sweep) ? room : sweep->axes->count + 1;
}

static int draw_status(const Scene *scene, Area area) {
  const Results *swept = scene->swept;
  if (!scene->sweeping && scene->machine->modelled && !*results_verdict(swept).s)
    return draw_statement(area, 0, ROLE_LIMIT, "NOTE", ROLE_DIM,
                          "The profile lacks the figures for the missing points.");
  if (!scene->sweeping)
    return draw_statement(area, 0, ROLE_LOCAL, "BEST", ROLE_TEXT, results_verdict(swept).s);
  return draw_statement(area, 0, ROLE_CHANGED, "NOW", ROLE_DIM,
                        text("%d of %d: %s. Changing a knob stops the sweep.", swept->finished + 1,
                             swept->sweep.combinations,
                             sweep_label(&swept->sweep, swept->finished, NULL).s)
                            .s);
}

static int height(const Scene *scene, int width, int room) {
  if (!scene->swept) return 4;
  return plotted_axis(&scene->swept->sweep) ? plot_height(scene, width, room)
                                            : sweep_picture_height(&scene->swept->sweep, room) + 3;
}

static void draw_scaling(const Scene *scene, Area area) {
  if (!scene->swept) {
    draw_wrapped(area_part(area, 0, 1, area.width, area.height), ROLE_TEXT,
                 "Press x to sweep over the threads, with a curve for each pinning. Press it again "
                 "for the sizes, and once more for pinning against first touch.");
    return;
  }
  draw_status(scene,
              area_take_bottom(&area, MIN(draw_status(scene, (Area){.width = area.width}), 2)));
  draw_sweep(scene, area);
}

const Panel scaling_panel = {"Scaling", height, draw_scaling};
