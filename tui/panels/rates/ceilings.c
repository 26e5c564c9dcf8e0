// What the model says could bound the rate, the lowest first, beside what was measured.
#include "tui/panels/panel.h"

#include <math.h>

enum { FIGURE_WIDTH = 6, NAME_WIDTH = 32 };

static void draw_row(Area area, int y, Style style, Style bar_style, const char *name, double rate,
                     double top) {
  int name_width = MIN(NAME_WIDTH, area.width - FIGURE_WIDTH),
      bar = area.width - name_width - FIGURE_WIDTH - 1;
  draw(area_part(area, 0, y, name_width, 1), 0, 0, style, "%s", name);
  if (bar >= 4) draw_bar(area, name_width + 1, y, bar, bar_style, rate / top);
  draw_right(area, area.width, y, style, "%s", figure_text(rate).s);
}

static int height(const Scene *scene, int width, int room) {
  (void)width, (void)room;
  return MAX(scene->snapshot->prediction.count + !scene->machine->modelled, 4);
}

static void draw_ceilings(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  const Prediction *model = &snapshot->prediction;
  if (!scene_is_current(scene)) return;
  if (*model->lacking)
    draw_wrapped(area, ROLE_DIM, text("The profile has no figure for %s.", model->lacking).s);
  if (!model->count) return;
  const Workload *workload = settings_workload(&snapshot->asked);
  bool measured = snapshot->source == SOURCE_MEASURED;
  double rate = headline_rate(workload, &snapshot->rates),
         // One that is far above the lowest would leave nothing to see of the others.
      top = fmax(fmin(model->ceilings[model->count - 1].rate, 8 * model->ceilings->rate), rate);
  if (measured)
    draw_row(area, 0, ROLE_FIGURE, ROLE_FIGURE, text("measured %s", headline_unit(workload)).s,
             rate, top);
  for (int i = 0; i < model->count; i++)
    draw_row(area, i + measured, i ? ROLE_DIM : ROLE_MODEL, i ? ROLE_EARLIER : ROLE_MODEL,
             model->ceilings[i].name, model->ceilings[i].rate, top);
}

const Panel ceilings_panel = {"Ceilings, by the model", height, draw_ceilings};
