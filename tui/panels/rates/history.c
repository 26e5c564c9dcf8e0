// The rate over time, with a mark at each change. Before any experiment, the load of the machine.
#include "tui/panels/panel.h"

#include <math.h>

static double plotted(const Scene *scene, const Moment *moment) {
  const Workload *workload = settings_workload(&scene->settings);
  if (!scene->journal->trial_count) return moment->busy_cpus;
  if (has_own_metric(workload) && moment->metric != workload->metric) return NAN;
  return headline_rate(workload, &moment->rates);
}

static void draw_history(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  bool of_rates = journal->trial_count;
  if (!journal->moment_count || (!of_rates && scene->running && !scene->watching)) return;
  Area marks = area_take_bottom(&area, of_rates),
       chart = area_part(area, AXIS_WIDTH, 0, area.width, area.height);
  int thickness = 1 + chart.width / 70, shown = MIN(journal->moment_count, chart.width / thickness);
  const Moment *moments = journal->moments + journal->moment_count - shown;
  double highest = of_rates ? 1e-9 : 1;
  for (int x = 0; x < shown; x++) highest = fmax(highest, plotted(scene, &moments[x]));
  double top = draw_axis(area, highest);
  draw_right(area, area.width, 0, ROLE_DIM, "%s",
             of_rates          ? ""
             : scene->watching ? "CPUs used"
                               : "busy CPUs");
  if (of_rates)
    draw(marks, 0, 0, ROLE_DIM, "%s", headline_unit(settings_workload(&scene->settings)));
  for (int x = 0; x < shown * thickness; x++) {
    const Moment *moment = &moments[x / thickness];
    if (moment->mark && x % thickness == 0) {
      for (int y = 0; y < chart.height; y++) draw_glyph(chart, x, y, ROLE_RULE, L'┆');
      if (x > 1) draw_glyph(marks, AXIS_WIDTH + x, 0, ROLE_KEY, (wchar_t)moment->mark);
    }
    Style style = !of_rates                                   ? ROLE_OTHER
                  : moment->trial == moments[shown - 1].trial ? ROLE_FIGURE
                                                              : ROLE_EARLIER;
    draw_column(chart, x, style, plotted(scene, moment) / top);
  }
}

const Panel history_panel = {"History", NULL, draw_history};
