// What the model says could bound the rate, the lowest first, beside what was measured.
#include "tui/panels/panel.h"

#include <math.h>

enum { FIGURE_WIDTH = 6, LEAST_BAR = 8 };

typedef struct {
  Scale scale;
  Text unit;
  int name_width, bar_width;
} Table;

static void draw_row(const Table *table, Area row, Style style, const char *name, double rate) {
  draw(area_part(row, 0, 0, table->name_width, 1), 0, 0, style, "%s", name);
  draw_bar(row, table->name_width + 1, 0, table->bar_width,
           style == ROLE_DIM ? ROLE_EARLIER : style, scale_share(table->scale, rate));
  draw_right(row, draw_right(row, row.width, 0, ROLE_DIM, "%s", table->unit.s), 0, style, "%s",
             figure_text(rate).s);
}

static int height(const Scene *scene, int width, int room) {
  (void)width, (void)room;
  return scene->snapshot->prediction.count + !scene->machine->modelled + 1;
}

static double measured_rate(const Snapshot *snapshot) {
  return snapshot->source == SOURCE_MEASURED
             ? headline_rate(settings_workload(&snapshot->asked), &snapshot->rates)
             : NAN;
}

Scale ceilings_scale(const Snapshot *snapshot) {
  double least = measured_rate(snapshot), most = least;
  for (int i = 0; i < snapshot->prediction.count; i++) {
    least = fmin(least, snapshot->prediction.ceilings[i].rate);
    most = fmax(most, snapshot->prediction.ceilings[i].rate);
  }
  bool logarithmic = scale_for(least, most).logarithmic;
  return (Scale){logarithmic ? least / 2 : 0, most, logarithmic};
}

static const char *unit_of(const Snapshot *snapshot) {
  return headline_unit(settings_workload(&snapshot->asked));
}

// The names come first, then the bars, and then a unit after each figure.
static Table fit_table(const Snapshot *snapshot, int width) {
  Table table = {ceilings_scale(snapshot), text(" %s", unit_of(snapshot)), text_width("measured")};
  for (int i = 0; i < snapshot->prediction.count; i++)
    table.name_width = MAX(table.name_width, text_width(snapshot->prediction.ceilings[i].name));
  table.name_width = MIN(table.name_width, width - FIGURE_WIDTH);
  int spare = width - FIGURE_WIDTH - table.name_width - 1, unit = text_width(table.unit.s);
  if (spare < unit || (spare >= LEAST_BAR && spare < unit + LEAST_BAR)) table.unit = (Text){""};
  spare -= text_width(table.unit.s);
  table.bar_width = spare >= LEAST_BAR ? spare : 0;
  return table;
}

static void draw_ceilings(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  const Prediction *model = &snapshot->prediction;
  if (!scene_is_current(scene)) return;
  if (*model->lacking)
    draw_wrapped(area, ROLE_DIM, text("The model has no figure for %s.", model->lacking).s);
  if (!model->count) return;
  Table table = fit_table(snapshot, area.width);
  // Bars on a scale that is not named would mislead.
  if (table.scale.logarithmic && area.height < height(scene, 0, 0)) table.bar_width = 0;
  if (snapshot->source == SOURCE_MEASURED)
    draw_row(&table, area_take_top(&area, 1), ROLE_FIGURE, "measured", measured_rate(snapshot));
  for (int i = 0; i < model->count; i++)
    draw_row(&table, area_take_top(&area, 1), i ? ROLE_DIM : ROLE_MODEL, model->ceilings[i].name,
             model->ceilings[i].rate);
  if (table.scale.logarithmic && table.bar_width)
    area.width = draw_right(area, area.width, 0, ROLE_DIM, "  log scale");
  draw(area, 0, 0, ROLE_DIM, "%s",
       settings_workload(&snapshot->asked)->metric->lower_is_better
           ? "This is a time: shorter is better."
           : "The lowest total rate is the limit.");
}

static Text subtitle(const Scene *scene) { return text("modelled, %s", unit_of(scene->snapshot)); }

const Panel ceilings_panel = {"Ceilings", height, draw_ceilings, subtitle};
